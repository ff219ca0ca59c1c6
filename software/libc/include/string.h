#include_next <string.h>

#ifdef _GNU_SOURCE
void *rawmemchr(const void *, int);
#endif
