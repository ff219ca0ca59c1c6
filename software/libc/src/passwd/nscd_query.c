#include <stdio.h>
#include <string.h>
#include "../nscd.h"

/* There is no name service beyond /etc: answer "not found". */
FILE *__nscd_query(int32_t request, const char *key, int32_t *reply, size_t size, int *swap)
{
	*swap = 0;
	memset(reply, 0, size);
	return fopen("/dev/null", "re");
}
