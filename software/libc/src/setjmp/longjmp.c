#include <signal.h>
#include "../../../port/setjmp.h"
#include "syscall.h"

__attribute__((import_module("linux"), import_name("longjmp"))) _Noreturn void __linux_longjmp(jmp_buf, int);

struct __jmp_buf_tag *__save_mask(sigjmp_buf env)
{
	__syscall(SYS_rt_sigprocmask, SIG_BLOCK, 0, &env->__mask, sizeof env->__mask);
	return env;
}

_Noreturn void longjmp(jmp_buf env, int value)
{
	if (env->__has_mask) __syscall(SYS_rt_sigprocmask, SIG_SETMASK, &env->__mask, 0, sizeof env->__mask);
	__linux_longjmp(env, value ? value : 1);
}

weak_alias(longjmp, _longjmp);
weak_alias(longjmp, siglongjmp);
