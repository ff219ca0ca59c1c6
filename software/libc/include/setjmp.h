#ifndef _SETJMP_H
#define _SETJMP_H

#include <features.h>

typedef struct __jmp_buf_tag {
	unsigned long long __frame[2]; /* the kernel's */
	unsigned long long __mask;
	int __has_mask;
} jmp_buf[1], sigjmp_buf[1];

/* The kernel marks the frame that calls the import, so no function may wrap it. */
__attribute__((__import_module__("linux"), __import_name__("setjmp"), __returns_twice__))
int __linux_setjmp(jmp_buf);

struct __jmp_buf_tag *__save_mask(sigjmp_buf);

static __inline struct __jmp_buf_tag *__prepare_jump(sigjmp_buf __env, int __save)
{
	__env->__has_mask = __save;
	return __save ? __save_mask(__env) : __env;
}

#define sigsetjmp(env, save) __linux_setjmp(__prepare_jump(env, save))
#define setjmp(env) sigsetjmp(env, 0)
#define _setjmp(env) sigsetjmp(env, 0)

_Noreturn void longjmp(jmp_buf, int);
_Noreturn void _longjmp(jmp_buf, int);
_Noreturn void siglongjmp(sigjmp_buf, int);

#endif
