#include_next <stdlib.h>

#undef MB_CUR_MAX
extern size_t __mb_cur_max;
#define MB_CUR_MAX (+__mb_cur_max)
