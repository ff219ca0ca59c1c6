/* clang names main after its parameters. The linker takes this file only for a
 * program whose main does not have two, and main_void.c if it has three. */
int __main_void(void);

int __main_argc_argv(int argc, char **argv)
{
	return __main_void();
}
