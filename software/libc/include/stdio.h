#include_next <stdio.h>

#if defined __OPTIMIZE__ && !defined _STDIO_INLINE_H
#define _STDIO_INLINE_H
#include <bits/inline.h>
#include <bits/stream.h>

int __uflow(FILE *);
int __overflow(FILE *, int);

__INLINE int getc_unlocked(FILE *__f)
{
	struct __stream *__s = (struct __stream *)__f;
	return __s->__rpos != __s->__rend ? *__s->__rpos++ : __uflow(__f);
}

__INLINE int putc_unlocked(int __c, FILE *__f)
{
	struct __stream *__s = (struct __stream *)__f;
	unsigned char __byte = (unsigned char)__c;
	if (__s->__wpos == __s->__wend || __byte == __s->__flush_on) return __overflow(__f, __byte);
	return *__s->__wpos++ = __byte;
}

__INLINE int feof_unlocked(FILE *__f) { return !!(((struct __stream *)__f)->__flags & __STREAM_EOF); }
__INLINE int ferror_unlocked(FILE *__f) { return !!(((struct __stream *)__f)->__flags & __STREAM_ERROR); }
__INLINE int fputc_unlocked(int __c, FILE *__f) { return putc_unlocked(__c, __f); }
__INLINE int getchar_unlocked(void) { return getc_unlocked(stdin); }
__INLINE int putchar_unlocked(int __c) { return putc_unlocked(__c, stdout); }
__INLINE int getc(FILE *__f) { return getc_unlocked(__f); }
__INLINE int putc(int __c, FILE *__f) { return putc_unlocked(__c, __f); }

#endif
