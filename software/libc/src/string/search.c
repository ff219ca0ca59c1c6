/* Finding a byte. Each first block is outside its loop, since most strings end
 * in it and the kernel puts a safepoint in every loop. */
#define _GNU_SOURCE
#include <string.h>
#include "vector.h"

size_t strlen(const char *s)
{
	unsigned ends = zeros(load(s));
	if (likely(ends)) return first(ends);
	const char *p = s;
	do ends = zeros(load(p += 16));
	while (!ends);
	return p - s + first(ends);
}

static inline unsigned equal32(const char *p, v128_t wanted)
{
	return equal(load(p + 16), wanted) << 16 | equal(load(p), wanted);
}

void *memchr(const void *s, int c, size_t n)
{
	if (!n) return 0;
	const char *p = s;
	v128_t wanted = splat(c);
	unsigned hits = equal32(p, wanted);
	for (; !hits && n > 32; n -= 32) hits = equal32(p += 32, wanted);
	return hits && first(hits) < n ? (char *)p + first(hits) : 0;
}

void *rawmemchr(const void *s, int c)
{
	const char *p = s;
	v128_t wanted = splat(c);
	unsigned hits = equal32(p, wanted);
	while (!hits) hits = equal32(p += 32, wanted);
	return (char *)p + first(hits);
}

void *__memrchr(const void *s, int c, size_t n)
{
	const char *p = s;
	v128_t wanted = splat(c);
	unsigned hits = 0;
	while (!hits && n >= 16) hits = equal(load(p + (n -= 16)), wanted);
	if (hits) return (char *)p + n + last(hits);
	if (n) hits = equal(load(p), wanted) & ((1u << n) - 1);
	return hits ? (char *)p + last(hits) : 0;
}

static inline unsigned equal_or_zero(v128_t v, v128_t wanted)
{
	return zeros(wasm_u8x16_min(v, wasm_v128_xor(v, wanted)));
}

static inline __attribute__((always_inline)) char *find_or_end(const char *s, int c)
{
	v128_t wanted = splat(c);
	unsigned hits = equal_or_zero(load(s), wanted);
	while (unlikely(!hits)) hits = equal_or_zero(load(s += 16), wanted);
	return (char *)s + first(hits);
}

char *__strchrnul(const char *s, int c)
{
	return find_or_end(s, c);
}

char *strchr(const char *s, int c)
{
	char *p = find_or_end(s, c);
	return *p == (char)c ? p : 0;
}

weak_alias(__memrchr, memrchr);
weak_alias(__strchrnul, strchrnul);
