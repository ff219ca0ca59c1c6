/* The inline mbrtowc in wchar.h handles ASCII, and calls musl's by this name. */
#define mbrtowc __mbrtowc
#include "../mbrtowc.c"
#undef mbrtowc

mbstate_t __mbrlen_state;

weak_alias(__mbrtowc, mbrtowc);
