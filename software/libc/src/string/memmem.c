/* Candidates are the places where both the needle's first and last bytes match.
 * When too many of them prove false, musl's linear search takes over. */
#define _GNU_SOURCE
#include <string.h>

#define memmem search_in_linear_time
#include "../memmem.c"
#undef memmem
#include "vector.h"

void *memmem(const void *haystack, size_t size, const void *needle, size_t length)
{
	const char *text = haystack, *word = needle;
	if (!length) return (char *)text;
	if (length > size) return 0;

	v128_t head = splat(word[0]), tail = splat(word[length - 1]);
	size_t wasted = 0;
	for (size_t block = 0; block <= size - length; block += 16) {
		unsigned candidates = equal(load(text + block), head) & equal(load(text + block + length - 1), tail);
		for (; candidates; candidates &= candidates - 1) {
			size_t at = block + first(candidates);
			if (at > size - length) return 0;
			if (!memcmp(text + at, word, length)) return (char *)text + at;
			wasted += length;
			if (wasted / 4 > at + 256) return search_in_linear_time(text + at, size - at, word, length);
		}
	}
	return 0;
}
