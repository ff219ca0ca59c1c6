#include_next <wchar.h>

#if defined __OPTIMIZE__ && !defined _WCHAR_INLINE_H
#define _WCHAR_INLINE_H
#include <bits/inline.h>

size_t __mbrtowc(wchar_t *, const char *, size_t, mbstate_t *);

__INLINE int mbsinit(const mbstate_t *__state) { return !__state || !__state->__opaque1; }

__INLINE size_t mbrtowc(wchar_t *__restrict __wc, const char *__restrict __s, size_t __n, mbstate_t *__restrict __state)
{
	if (!__s || !__n || !__state || __state->__opaque1 || (signed char)*__s <= 0) return __mbrtowc(__wc, __s, __n, __state);
	if (__wc) *__wc = *__s;
	return 1;
}

__INLINE size_t mbrlen(const char *__restrict __s, size_t __n, mbstate_t *__restrict __state)
{
	extern mbstate_t __mbrlen_state;
	return mbrtowc(0, __s, __n, __state ? __state : &__mbrlen_state);
}

#endif
