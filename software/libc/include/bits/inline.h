/* Calls are dear in WebAssembly, so the headers in this folder wrap musl's and
 * give the hottest small functions a body. Each still exists in libc.a. */
#define __INLINE extern __inline __attribute__((__gnu_inline__, __always_inline__))
