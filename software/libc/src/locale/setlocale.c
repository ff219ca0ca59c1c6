/* Programs read MB_CUR_MAX for each character, so it is a variable that the two
 * ways of changing locale keep up to date. */
#define setlocale __set_global_locale
#include "../setlocale.c"
#undef setlocale

size_t __mb_cur_max = 1;

char *setlocale(int category, const char *name)
{
	char *result = __set_global_locale(category, name);
	__mb_cur_max = MB_CUR_MAX;
	return result;
}

locale_t __uselocale(locale_t locale)
{
	locale_t old = CURRENT_LOCALE;
	if (locale) CURRENT_LOCALE = locale == LC_GLOBAL_LOCALE ? &libc.global_locale : locale;
	__mb_cur_max = MB_CUR_MAX;
	return old == &libc.global_locale ? LC_GLOBAL_LOCALE : old;
}

weak_alias(__uselocale, uselocale);
