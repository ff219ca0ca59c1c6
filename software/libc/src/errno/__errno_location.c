#include <features.h>

int errno;

int *__errno_location(void)
{
	return &errno;
}

weak_alias(__errno_location, ___errno_location);
