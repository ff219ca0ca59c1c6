#include <unistd.h>

extern hidden int __argc;
extern hidden char **__argv;
int __main_with_environment(int, char **, char **) __asm__("main");

int __main_void(void)
{
	return __main_with_environment(__argc, __argv, __environ);
}
