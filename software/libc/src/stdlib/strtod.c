/* musl converts through a long double, which is software here. Most numbers are
 * short decimals, and one division of two exact doubles rounds those correctly. */
#include <stdint.h>
#include <stdlib.h>

#define strtod convert_any
#include "../strtod.c"
#undef strtod

#define EXACT_DIGITS 15

double strtod(const char *restrict text, char **restrict end)
{
	const char *s = text + (*text == '-');
	int64_t value = 0, scale = 1;
	int digits = 0, fraction = 0;
	for (; digits <= EXACT_DIGITS; s++) {
		if (*s - 48u < 10) {
			value = value * 10 + (*s - '0');
			digits++;
			if (fraction) scale *= 10;
		} else if (*s != '.' || fraction++) {
			break;
		}
	}
	if (!digits || digits > EXACT_DIGITS || (*s | 32) == 'e' || (*s | 32) == 'x') return convert_any(text, end);
	if (end) *end = (char *)s;
	double result = (double)value / scale;
	return *text == '-' ? -result : result;
}
