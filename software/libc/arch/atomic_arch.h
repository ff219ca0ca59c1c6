/* A process has one thread, so a plain load and store are atomic. */
#define a_cas a_cas
static inline int a_cas(volatile int *p, int expected, int value)
{
	int old = *p;
	if (old == expected) *p = value;
	return old;
}

#define a_barrier() ((void)0)
#define a_crash __builtin_trap
#define a_ctz_32 __builtin_ctz
#define a_ctz_64 __builtin_ctzll
#define a_clz_32 __builtin_clz
#define a_clz_64 __builtin_clzll
