#include <stdlib.h>
#include "libc.h"

static void nothing(void) {}
weak_alias(nothing, __funcs_on_exit);
weak_alias(nothing, __stdio_exit);

/* clang registers destructors with atexit, so there is no array of them to run. */
_Noreturn void exit(int code)
{
	__funcs_on_exit();
	__stdio_exit();
	_Exit(code);
}
