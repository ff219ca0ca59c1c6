/* Where a program starts. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include "libc.h"
#include "port.h"
#include "syscall.h"

void __wasm_call_ctors(void);
int __main_argc_argv(int, char **);

hidden int __argc;
hidden char **__argv;

struct start_block {
	unsigned argc, envc;
	char strings[];
};

static char *split(char **list, unsigned count, char *s)
{
	for (; count; count--, s += strlen(s) + 1) *list++ = s;
	*list = 0;
	return s;
}

void _start(void)
{
	static size_t no_auxv[2];

	__init_heap();
	size_t size = __syscall(SYS_start, &__signal_pending, 0, 0);
	struct start_block *block = __builtin_alloca(size);
	__syscall(SYS_start, &__signal_pending, block, size);

	__argc = block->argc;
	__argv = __builtin_alloca((block->argc + block->envc + 2) * sizeof *__argv);
	__environ = __argv + __argc + 1;
	split(__environ, block->envc, split(__argv, __argc, block->strings));

	libc.auxv = no_auxv;
	libc.page_size = PAGESIZE;
	__progname_full = __argc ? __argv[0] : "";
	char *slash = strrchr(__progname_full, '/');
	__progname = slash ? slash + 1 : __progname_full;

	__wasm_call_ctors();
	exit(__main_argc_argv(__argc, __argv));
}
