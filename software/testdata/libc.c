/* Checks the port's own functions against plain versions of them, on seeded
 * random input. It prints the first difference, or "ok". */
#define _GNU_SOURCE
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <wchar.h>

#define CHECK(condition) ((condition) ? 0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1), 0))
#define COUNT(array) (sizeof(array) / sizeof *(array))

static unsigned below(unsigned limit)
{
	static uint64_t state = 1;
	state = state * 6364136223846793005u + 1442695040888963407u;
	return (state >> 33) % limit;
}

static int sign(int n) { return (n > 0) - (n < 0); }

static int plain_compare(const char *l, const char *r, size_t n, int stop_at_zero)
{
	for (; n && *l == *r && (*l || !stop_at_zero); n--) l++, r++;
	return n ? sign((unsigned char)*l - (unsigned char)*r) : 0;
}

static char *plain_find(char *s, size_t n, const char *word, size_t length, int last)
{
	char *found = 0;
	for (size_t i = 0; i + length <= n && (last || !found); i++)
		if (!plain_compare(s + i, word, length, 0)) found = s + i;
	return found;
}

static void strings(void)
{
	for (int round = 0; round < 20000; round++) {
		char a[200], b[200], copy[200];
		size_t n = below(150), limit = below(n + 1);
		char *s = a + below(16), *t = b + below(16), c = "ab\xe9z"[below(4)];
		for (size_t i = 0; i < sizeof a; i++) a[i] = below(20) ? 'a' : "b\xe9"[below(2)], b[i] = below(256);
		s[n] = 0;
		CHECK(strlen(s) == n);
		CHECK(stpcpy(t, s) == t + n && !plain_compare(s, t, n + 1, 0));
		if (below(4)) t[below(n + 1)] = "\0b\xe9"[below(3)];
		t[n + 1] = 0;
		CHECK(sign(strcmp(s, t)) == plain_compare(s, t, -1, 1));
		CHECK(sign(strncmp(s, t, limit)) == plain_compare(s, t, limit, 1));
		CHECK(sign(memcmp(s, t, limit)) == plain_compare(s, t, limit, 0));
		CHECK(strchr(s, c) == plain_find(s, n, &c, 1, 0) && strchr(s, 0) == s + n && rawmemchr(s, 0) == s + n);
		CHECK(memchr(s, c, limit) == plain_find(s, limit, &c, 1, 0));
		CHECK(memrchr(s, c, limit) == plain_find(s, limit, &c, 1, 1));
		char *word = t + below(n + 1);
		size_t length = below(30);
		CHECK(memmem(s, n, word, length) == plain_find(s, n, word, length, 0));

		size_t from = below(40), to = below(40);
		int fill = below(2);
		for (size_t i = 0; i < sizeof b; i++) copy[i] = i < to || i >= to + n ? b[i] : fill ? c : b[from + i - to];
		CHECK((fill ? memset(b + to, c, n) : memmove(b + to, b + from, n)) == b + to);
		CHECK(!plain_compare(b, copy, sizeof b, 0));
	}
}

static size_t memory_size(void) { return __builtin_wasm_memory_size(0) * 65536; }

/* The last string in memory can be read, wherever it ends. */
static void end_of_memory(void)
{
	void *chain = 0;
	for (size_t size = memory_size(); size == memory_size();) {
		char *s = strcpy(malloc(12), "....last");
		CHECK(strlen(s) == 8 && !memchr(s, 'x', 9) && !strcmp(s + 7, "t"));
		*(void **)s = chain;
		chain = s;
	}
	for (void *next; chain; chain = next) next = *(void **)chain, free(chain);
}

static void heap(void)
{
	static struct { unsigned char *p; size_t size; } blocks[256];
	for (int round = 0; round < 40000; round++) {
		unsigned i = below(COUNT(blocks));
		unsigned char *p = blocks[i].p;
		size_t old = blocks[i].size, size = below(2 << below(14)), alignment = 16, kept = 0;
		for (size_t k = 0; k < old; k += 7) CHECK(p[k] == i);
		int how = below(4);
		if (how) free(p);
		if (how == 0) p = realloc(p, size), kept = old < size ? old : size;
		if (how == 1) p = malloc(size);
		if (how == 2) p = aligned_alloc(alignment <<= below(9), size);
		if (how == 3) p = calloc(size, 1), kept = size;
		CHECK(p && (uintptr_t)p % alignment == 0 && malloc_usable_size(p) >= size);
		for (size_t k = 0; k < kept; k += 3) CHECK(p[k] == (how ? 0 : i));
		blocks[i].p = memset(p, i, blocks[i].size = size);
	}
	for (size_t i = 0; i < COUNT(blocks); i++) free(blocks[i].p);
	CHECK(memory_size() < 11 << 20);

	/* Small blocks merge again, and mappings come back. */
	static void *small[100000];
	for (size_t i = 0; i < COUNT(small); i++) small[i] = malloc(60);
	size_t size = memory_size();
	for (size_t i = 0; i < COUNT(small); i++) free(small[i]);
	for (int i = 0; i < 10; i++) {
		char *p = mmap(0, 5 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		CHECK(p != MAP_FAILED && !p[1 << 20]++ && !munmap(p, 4096) && !munmap(p + 4096, (5 << 20) - 4096));
	}
	CHECK(memory_size() == size);
	CHECK(!malloc(-100) && errno == ENOMEM && !calloc(1 << 16, 1 << 16));
}

static int by_high_bits(const void *a, const void *b) { return (*(int *)a >> 12) - (*(int *)b >> 12); }

static void sorting(void)
{
	for (size_t width = 1; width <= 3; width++) {
		for (size_t n = 0; n < 300; n += 1 + n / 8) {
			int items[900];
			for (size_t i = 0; i < n * width; i++) items[i] = i % width ? items[i - 1] : (int)(below(20) << 12 | i);
			qsort(items, n, width * sizeof *items, by_high_bits);
			for (size_t i = 1; i < n * width; i++) CHECK(i % width ? items[i] == items[i - 1] : items[i] > items[i - 1]);
		}
	}
}

static void numbers(void)
{
	for (int round = 0; round < 20000; round++) {
		char text[32] = {0}, *end, *expected_end;
		wchar_t wide[32] = {0}, *wide_end;
		for (size_t i = 0, n = below(24); i < n; i++) wide[i] = text[i] = below(6) ? '0' + below(10) : " -+.xef0"[below(8)];
		double expected = strtold(text, &expected_end), got = strtod(text, &end);
		CHECK(!memcmp(&got, &expected, sizeof got) && end == expected_end);

		/* The wide functions are still musl's. */
		int base = "\0\10\12\20\44"[below(5)];
		CHECK(strtol(text, &end, base) == wcstol(wide, &wide_end, base) && end - text == wide_end - wide);
		CHECK(strtoul(text, 0, base) == wcstoul(wide, 0, base));
		CHECK(strtoimax(text, 0, base) == wcstoimax(wide, 0, base));
		CHECK(strtoumax(text, 0, base) == wcstoumax(wide, 0, base));
	}
	errno = 0;
	CHECK(strtoll("-9223372036854775808", 0, 10) == LLONG_MIN && !errno);
	CHECK(strtoll("9223372036854775808", 0, 10) == LLONG_MAX && errno == ERANGE);
}

static void locales(void)
{
	wchar_t c;
	mbstate_t state = {0};
	CHECK(MB_CUR_MAX == 1 && setlocale(LC_ALL, "C.UTF-8") && MB_CUR_MAX == 4);
	CHECK(mbrtowc(&c, "\xc3", 1, &state) == (size_t)-2 && !mbsinit(&state));
	CHECK(mbrtowc(&c, "\xa9", 1, &state) == 1 && c == 0xe9 && mbrtowc(&c, "a", 1, &state) == 1 && c == 'a');
	CHECK(uselocale(newlocale(LC_ALL_MASK, "C", 0)) == LC_GLOBAL_LOCALE && MB_CUR_MAX == 1);
}

int main(void)
{
	end_of_memory();
	heap();
	strings();
	sorting();
	numbers();
	locales();
	puts("ok");
}
