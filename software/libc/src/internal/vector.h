/* Sixteen bytes at a time. Loads may run past an object: see OVERREAD. */
#include <stdint.h>
#include <wasm_simd128.h>
#include "port.h"

#define load wasm_v128_load
#define store wasm_v128_store
#define splat wasm_i8x16_splat

/* Bit i of each result speaks of byte i. */
static inline unsigned equal(v128_t a, v128_t b) { return wasm_i8x16_bitmask(wasm_i8x16_eq(a, b)); }
static inline unsigned zeros(v128_t a) { return equal(a, splat(0)); }

#define first __builtin_ctz
#define last(bits) (31 - __builtin_clz(bits))
