/* With one thread, streams need no locks. */
#include <stddef.h>
#include "../../../port/bits/stream.h"
#include "stdio_impl.h"

_Static_assert(offsetof(struct __stream, __rpos) == offsetof(FILE, rpos) &&
               offsetof(struct __stream, __wend) == offsetof(FILE, wend) &&
               offsetof(struct __stream, __flush_on) == offsetof(FILE, lbf) &&
               __STREAM_EOF == F_EOF && __STREAM_ERROR == F_ERR, "bits/stream.h must match FILE");

void flockfile(FILE *f) {}
void funlockfile(FILE *f) {}

int ftrylockfile(FILE *f)
{
	return 0;
}
