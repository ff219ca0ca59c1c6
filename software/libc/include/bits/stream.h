/* The fields of musl's FILE that inline functions use. flockfile.c checks the layout. */
struct __attribute__((__may_alias__)) __stream {
	unsigned __flags;
	unsigned char *__rpos, *__rend;
	void *__close;
	unsigned char *__wend, *__wpos;
	void *__private[14];
	int __flush_on;
};

#define __STREAM_EOF 16
#define __STREAM_ERROR 32
