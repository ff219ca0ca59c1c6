/* musl parses integers through a pretend FILE. Reading the string is much quicker. */
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

static unsigned digit(unsigned char c)
{
	return isdigit(c) ? c - '0' : isalpha(c) ? (c | 32) - 'a' + 10 : UINT_MAX;
}

static uint64_t parse(const char *text, char **end, unsigned base, uint64_t max, int is_signed)
{
	const char *s = text;
	while (isspace(*s)) s++;
	int negative = *s == '-', overflow = 0;
	if (negative || *s == '+') s++;
	if ((!base || base == 16) && *s == '0' && (s[1] | 32) == 'x' && digit(s[2]) < 16) s += 2, base = 16;
	if (!base) base = *s == '0' ? 8 : 10;
	if (base < 2 || base > 36) errno = EINVAL, base = 0;

	const char *digits = s;
	uint64_t value = 0;
	for (unsigned d; (d = digit(*s)) < base; s++) {
		if (value >> 58 && value > (UINT64_MAX - d) / base) overflow = 1;
		value = value * base + d;
	}
	if (end) *end = (char *)(s == digits ? text : s);

	if (is_signed) max += negative;
	if (overflow || value > max) {
		errno = ERANGE;
		return max;
	}
	return negative ? -value : value;
}

long strtol(const char *restrict s, char **restrict end, int base)
{
	return parse(s, end, base, LONG_MAX, 1);
}

unsigned long strtoul(const char *restrict s, char **restrict end, int base)
{
	return parse(s, end, base, ULONG_MAX, 0);
}

long long strtoll(const char *restrict s, char **restrict end, int base)
{
	return parse(s, end, base, LLONG_MAX, 1);
}

unsigned long long strtoull(const char *restrict s, char **restrict end, int base)
{
	return parse(s, end, base, ULLONG_MAX, 0);
}

weak_alias(strtoll, strtoimax);
weak_alias(strtoull, strtoumax);
