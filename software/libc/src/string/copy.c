/* Copying and filling. memory.copy and memory.fill are calls into the host, so
 * they pay only for long runs; short ones are two moves that may overlap. */
#include <string.h>
#include "vector.h"

typedef uint64_t __attribute__((aligned(1), may_alias)) bytes8;
typedef uint32_t __attribute__((aligned(1), may_alias)) bytes4;

#define BULK __attribute__((target("bulk-memory")))
#define MOVE_ENDS(type) \
	do { \
		type head = *(type *)s, tail = *(type *)(s + n - sizeof(type)); \
		*(type *)d = head; \
		*(type *)(d + n - sizeof(type)) = tail; \
	} while (0)

static inline __attribute__((always_inline)) void move_short(char *d, const char *s, size_t n)
{
	if (n >= 16) {
		v128_t head = load(s), tail = load(s + n - 16);
		if (n > 32) {
			v128_t second = load(s + 16), third = load(s + n - 32);
			store(d + 16, second);
			store(d + n - 32, third);
		}
		store(d, head);
		store(d + n - 16, tail);
	} else if (n >= 8) {
		MOVE_ENDS(bytes8);
	} else if (n >= 4) {
		MOVE_ENDS(bytes4);
	} else if (n) {
		char head = s[0], middle = s[n / 2], tail = s[n - 1];
		d[0] = head;
		d[n / 2] = middle;
		d[n - 1] = tail;
	}
}

BULK void *memmove(void *to, const void *from, size_t n)
{
	if (likely(n <= 64)) move_short(to, from, n);
	else __builtin_memmove(to, from, n);
	return to;
}

weak_alias(memmove, memcpy);

BULK void *memset(void *to, int c, size_t n)
{
	char *d = to, *end = d + n;
	uint64_t word = (unsigned char)c * 0x0101010101010101;
	if (n > 1024) {
		__builtin_memset(d, c, n);
	} else if (n >= 16) {
		v128_t v = wasm_i64x2_splat(word);
		for (; end - d > 32; d += 32) {
			store(d + 16, v);
			store(d, v);
		}
		if (end - d > 16) store(d, v);
		store(end - 16, v);
	} else if (n >= 8) {
		*(bytes8 *)d = *(bytes8 *)(end - 8) = word;
	} else if (n >= 4) {
		*(bytes4 *)d = *(bytes4 *)(end - 4) = word;
	} else if (n) {
		d[0] = d[n / 2] = end[-1] = c;
	}
	return to;
}

char *__stpcpy(char *restrict d, const char *restrict s)
{
	unsigned ends;
	for (v128_t v; !(ends = zeros(v = load(s))); d += 16, s += 16) store(d, v);
	move_short(d, s, first(ends) + 1);
	return d + first(ends);
}

char *strcpy(char *restrict d, const char *restrict s)
{
	__attribute__((always_inline)) __stpcpy(d, s);
	return d;
}

weak_alias(__stpcpy, stpcpy);
