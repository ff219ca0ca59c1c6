/* Comparing. Every locale collates by byte. */
#define _BSD_SOURCE
#include <locale.h>
#include <string.h>
#include "vector.h"

typedef const unsigned char *bytes;

static inline unsigned different(bytes l, bytes r) { return equal(load(l), load(r)) ^ 0xffff; }

static inline unsigned different_or_zero(bytes l, bytes r)
{
	v128_t v = load(l);
	return zeros(wasm_v128_and(v, wasm_i8x16_eq(v, load(r))));
}

int memcmp(const void *left, const void *right, size_t n)
{
	if (!n) return 0;
	bytes l = left, r = right;
	unsigned stops = different(l, r);
	for (; !stops && n > 16; n -= 16) stops = different(l += 16, r += 16);
	return stops && first(stops) < n ? l[first(stops)] - r[first(stops)] : 0;
}

int strcmp(const char *left, const char *right)
{
	bytes l = (bytes)left, r = (bytes)right;
	unsigned stops = different_or_zero(l, r);
	while (unlikely(!stops)) stops = different_or_zero(l += 16, r += 16);
	return l[first(stops)] - r[first(stops)];
}

int strncmp(const char *left, const char *right, size_t n)
{
	if (!n) return 0;
	bytes l = (bytes)left, r = (bytes)right;
	unsigned stops = different_or_zero(l, r);
	for (; !stops && n > 16; n -= 16) stops = different_or_zero(l += 16, r += 16);
	return stops && first(stops) < n ? l[first(stops)] - r[first(stops)] : 0;
}

int __strcoll_l(const char *left, const char *right, locale_t locale)
{
	return strcmp(left, right);
}

weak_alias(memcmp, bcmp);
weak_alias(strcmp, strcoll);
weak_alias(__strcoll_l, strcoll_l);
