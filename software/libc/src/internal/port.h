/* What the files of the port share. */
#include <features.h>
#include <stddef.h>

/* The calls that are Dormouse's own: see docs/abi.md. */
#define SYS_start 500
#define SYS_sigtake 501

/* The kernel sets this word when a signal handler is due. */
extern hidden volatile int __signal_pending;

/* The last bytes of memory are never handed out, so string functions may read
 * this far past the end of any object. */
#define OVERREAD 64

hidden void __init_heap(void);

#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#define noinline __attribute__((__noinline__))
