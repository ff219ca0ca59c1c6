/* There is no dynamic linker, and no way to change stacks. */
#define LDSO_ARCH "wasm32"
#define CRTJMP(pc, sp) __builtin_trap()
