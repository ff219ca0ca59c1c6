/* A merge sort, as in glibc: quick, and stable, which programs have come to
 * rely on. musl's in-place sort remains for when memory runs out. */
#define _BSD_SOURCE
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define __qsort_r sort_in_place
#undef weak_alias
#define weak_alias(old, new)
#include "../qsort.c"
#undef __qsort_r

typedef uint32_t __attribute__((aligned(1), may_alias)) word;

struct order {
	int (*plain)(const void *, const void *);
	cmpfun with_context;
	void *context;
};

static int compare(const void *a, const void *b, void *order)
{
	struct order *o = order;
	return o->plain ? o->plain(a, b) : o->with_context(a, b, o->context);
}

static void merge_sort(char *base, size_t count, size_t width, struct order *order, char *scratch)
{
	size_t half = count / 2;
	char *right = base + half * width, *end = base + count * width;
	if (half > 1) merge_sort(base, half, width, order, scratch);
	if (count - half > 1) merge_sort(right, count - half, width, order, scratch);
	if (compare(right - width, right, order) <= 0) return;

	char *left = memcpy(scratch, base, half * width), *left_end = left + half * width;
	for (; left < left_end && right < end; base += width) {
		char *least = left;
		if (compare(left, right, order) <= 0) left += width;
		else least = right, right += width;
		if (width == sizeof(word)) *(word *)base = *(word *)least;
		else memcpy(base, least, width);
	}
	memcpy(base, left, left_end - left);
}

static void sort(void *base, size_t count, size_t width, struct order order)
{
	if (count < 2) return;
	char *scratch = malloc(count / 2 * width);
	if (scratch) merge_sort(base, count, width, &order, scratch);
	else sort_in_place(base, count, width, compare, &order);
	free(scratch);
}

void qsort(void *base, size_t count, size_t width, int (*plain)(const void *, const void *))
{
	sort(base, count, width, (struct order){.plain = plain});
}

void qsort_r(void *base, size_t count, size_t width, cmpfun with_context, void *context)
{
	sort(base, count, width, (struct order){.with_context = with_context, .context = context});
}
