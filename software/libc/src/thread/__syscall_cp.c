#include "syscall.h"

/* With one thread, nothing can cancel a call. */
long(__syscall_cp)(syscall_arg_t n, syscall_arg_t a, syscall_arg_t b, syscall_arg_t c, syscall_arg_t d,
                   syscall_arg_t e, syscall_arg_t f)
{
	return __linux_syscall(n, a, b, c, d, e, f);
}
