#include "libc.h"
#include "pthread_impl.h"

volatile int __thread_list_lock;

/* The ID only marks the owner of a mutex: the kernel never sees it. */
struct pthread __only_thread = {
	.self = &__only_thread,
	.prev = &__only_thread,
	.next = &__only_thread,
	.tid = 1,
	.detach_state = DT_JOINABLE,
	.locale = &libc.global_locale,
	.robust_list.head = &__only_thread.robust_list.head,
};

/* Unreachable: pthread_create fails first, since libc.can_do_threads is 0. */
void *__copy_tls(unsigned char *memory)
{
	__builtin_trap();
}
