/* The heap: all memory above the program's data.
 *
 *   | head | payload ........ | head | next prev ... size | head | ... | top ... | slack |
 *     a chunk in use            a free chunk
 *
 * A head is the chunk's size and two flags. Free chunks merge with their
 * neighbours and wait in bins by size. Small ones first go on a quick list,
 * still marked in use, which makes the common malloc and free a few
 * instructions; the lists are emptied into the bins before memory may grow. */
#define _GNU_SOURCE
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include "port.h"

#define ALIGN 16
#define HEAD sizeof(size_t)
#define FREE 1
#define PREVIOUS_FREE 2
#define QUICK_MAX 512
#define EXACT_BINS 64
#define BINS 192
#define WASM_PAGE 65536
#define MAX_REQUEST (PTRDIFF_MAX - WASM_PAGE)

typedef struct chunk {
	size_t head;
	struct chunk *next, *previous;
} chunk;

extern char __heap_base;

static chunk *quick[QUICK_MAX / ALIGN + 1];
static chunk *bins[BINS];
static uint64_t occupied[BINS / 64];
static char *top;       /* where unused memory starts; the chunk before it is never free */
static char *untouched; /* memory from here on is still zero */
static char *limit;

static size_t size_of(chunk *c) { return c->head & -ALIGN; }
static size_t size_for(size_t n) { return (n + HEAD + ALIGN - 1) & -ALIGN; }
static chunk *at(void *p, ptrdiff_t offset) { return (chunk *)((char *)p + offset); }
static chunk *chunk_of(void *payload) { return at(payload, -HEAD); }

/* Bins hold one size each up to 1 KiB, then a quarter of a power of two. */
static unsigned bin_for(size_t size)
{
	if (size < EXACT_BINS * ALIGN) return size / ALIGN;
	unsigned log = 31 - __builtin_clz(size);
	return EXACT_BINS + (log - 10) * 4 + (size >> (log - 2) & 3);
}

static void bin(chunk *c, size_t size)
{
	unsigned i = bin_for(size);
	c->head = size | FREE;
	at(c, size - HEAD)->head = size;
	at(c, size)->head |= PREVIOUS_FREE;
	c->previous = 0;
	c->next = bins[i];
	if (c->next) c->next->previous = c;
	bins[i] = c;
	occupied[i / 64] |= 1ULL << i % 64;
}

static void unbin(chunk *c)
{
	if (c->next) c->next->previous = c->previous;
	if (c->previous) {
		c->previous->next = c->next;
		return;
	}
	unsigned i = bin_for(size_of(c));
	if (!(bins[i] = c->next)) occupied[i / 64] &= ~(1ULL << i % 64);
}

static noinline void release(chunk *c)
{
	size_t size = size_of(c);
	chunk *next = at(c, size);
	if (c->head & PREVIOUS_FREE) {
		size_t before = at(c, -HEAD)->head;
		c = at(c, -before);
		unbin(c);
		size += before;
	}
	if ((char *)next == top) {
		top = (char *)c;
		return;
	}
	if (next->head & FREE) {
		unbin(next);
		size += size_of(next);
	}
	bin(c, size);
}

static int release_quick_lists(void)
{
	int any = 0;
	for (size_t i = 0; i < sizeof quick / sizeof *quick; i++) {
		for (chunk *c; (c = quick[i]); any = 1) {
			quick[i] = c->next;
			release(c);
		}
	}
	return any;
}

/* Cuts a chunk in use down to size. */
static void trim(chunk *c, size_t size)
{
	size_t spare = size_of(c) - size;
	if (!spare) return;
	c->head -= spare;
	at(c, size)->head = spare;
	release(at(c, size));
}

static void find_limit(void)
{
	limit = (char *)(__builtin_wasm_memory_size(0) * WASM_PAGE - OVERREAD);
}

/* Makes room for size bytes at the top. Fork copies all of memory, so a small
 * heap grows by no more than it needs. */
static int grow(size_t size)
{
	size_t pages = (size - (limit - top) + WASM_PAGE - 1) / WASM_PAGE;
	size_t generous = (size_t)(top - &__heap_base) / WASM_PAGE / 8;
	if ((generous <= pages || __builtin_wasm_memory_grow(0, generous) == -1) &&
	    __builtin_wasm_memory_grow(0, pages) == -1)
		return 0;
	find_limit();
	return 1;
}

void __init_heap(void)
{
	top = untouched = (char *)size_for((size_t)&__heap_base) - HEAD;
	find_limit();
	if (limit < top && !grow(0)) __builtin_trap();
}

static int top_has(size_t size) { return size <= (size_t)(limit - top); }

static void raise_top(size_t size)
{
	top += size;
	if (top > untouched) untouched = top;
}

static chunk *find_free(size_t size)
{
	unsigned i = bin_for(size);
	if (bins[i] && size_of(bins[i]) >= size) return bins[i];
	i++;
	for (uint64_t from = -1ULL << i % 64, word = i / 64; word < BINS / 64; word++, from = -1) {
		uint64_t bits = occupied[word] & from;
		if (bits) return bins[word * 64 + __builtin_ctzll(bits)];
	}
	return 0;
}

static void *out_of_memory(void)
{
	errno = ENOMEM;
	return 0;
}

static noinline void *allocate(size_t n)
{
	if (n > MAX_REQUEST) return out_of_memory();
	size_t size = size_for(n);
	chunk *c = find_free(size);
	if (!c && !top_has(size) && release_quick_lists()) c = find_free(size);
	if (c) {
		size_t spare = size_of(c) - size;
		unbin(c);
		if (spare) bin(at(c, size), spare);
		else at(c, size)->head &= ~PREVIOUS_FREE;
	} else {
		if (!top_has(size) && !grow(size)) return out_of_memory();
		c = (chunk *)top;
		raise_top(size);
	}
	c->head = size;
	return at(c, HEAD);
}

void *__libc_malloc(size_t n)
{
	if (likely(n <= QUICK_MAX - HEAD)) {
		chunk **list = &quick[size_for(n) / ALIGN], *c = *list;
		if (likely(c)) {
			*list = c->next;
			return at(c, HEAD);
		}
	}
	return allocate(n);
}

void __libc_free(void *p)
{
	if (!p) return;
	chunk *c = chunk_of(p);
	size_t size = size_of(c);
	if (unlikely(size > QUICK_MAX)) {
		release(c);
		return;
	}
	c->next = quick[size / ALIGN];
	quick[size / ALIGN] = c;
}

void *__libc_calloc(size_t count, size_t each)
{
	size_t n;
	if (__builtin_mul_overflow(count, each, &n)) return out_of_memory();
	char *zero = untouched, *p = __libc_malloc(n);
	if (p && p < zero) memset(p, 0, n < (size_t)(zero - p) ? n : zero - p);
	return p;
}

/* Makes a chunk at least size bytes long without moving it, if it can. */
static int extend(chunk *c, size_t size)
{
	size_t more = size - size_of(c);
	chunk *next = at(c, size_of(c));
	if ((char *)next == top) {
		if (!top_has(more) && (find_free(size) || !grow(more))) return 0;
		raise_top(more);
	} else {
		if (!(next->head & FREE) || size_of(next) < more) return 0;
		unbin(next);
		more = size_of(next);
		at(next, more)->head &= ~PREVIOUS_FREE;
	}
	c->head += more;
	return 1;
}

void *__libc_realloc(void *p, size_t n)
{
	if (!p) return __libc_malloc(n);
	if (n > MAX_REQUEST) return out_of_memory();
	chunk *c = chunk_of(p);
	size_t old = size_of(c), size = size_for(n);
	if (size <= old && old <= QUICK_MAX) return p;
	if (size <= old || (size > QUICK_MAX && extend(c, size))) {
		trim(c, size);
		return p;
	}
	void *moved = __libc_malloc(n);
	if (moved) {
		memcpy(moved, p, old - HEAD);
		__libc_free(p);
	}
	return moved;
}

void *aligned_alloc(size_t alignment, size_t n)
{
	if (alignment & (alignment - 1)) {
		errno = EINVAL;
		return 0;
	}
	if (alignment <= ALIGN) return __libc_malloc(n);
	if (n > MAX_REQUEST || alignment > MAX_REQUEST) return out_of_memory();
	char *p = allocate(n + alignment);
	if (!p) return 0;
	size_t skip = -(uintptr_t)p & (alignment - 1);
	chunk *first = chunk_of(p), *c = at(first, skip);
	if (skip) {
		c->head = size_of(first) - skip;
		first->head -= c->head;
		release(first);
	}
	trim(c, size_for(n));
	return p + skip;
}

size_t malloc_usable_size(void *p)
{
	return p ? size_of(chunk_of(p)) - HEAD : 0;
}

/* As elsewhere in musl, the break can be read but not moved. */
void *sbrk(intptr_t increment)
{
	if (!increment) return top;
	errno = ENOMEM;
	return (void *)-1;
}

weak_alias(__libc_malloc, malloc);
weak_alias(__libc_calloc, calloc);
weak_alias(__libc_realloc, realloc);
weak_alias(__libc_free, free);
