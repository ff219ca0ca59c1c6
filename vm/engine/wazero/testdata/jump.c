/* Uses setjmp and longjmp in the ways that shells do. It notes what it sees, which a native build prints. */
#ifdef __wasm__
typedef long long jmp_buf[2];
#define IMPORT(module, name) __attribute__((import_module(module), import_name(name)))
IMPORT("linux", "setjmp") __attribute__((returns_twice)) int setjmp(jmp_buf);
IMPORT("linux", "longjmp") _Noreturn void longjmp(jmp_buf, int);
IMPORT("env", "note") long long note(long long);
#define MAIN __attribute__((export_name("_start"))) void start(void)
#else
#include <setjmp.h>
#include <stdio.h>
static void note(long long v) { printf("%lld\n", v); }
#define MAIN int main(void)
#endif

#define APART __attribute__((noinline))

static jmp_buf top, inner;
static volatile int zero;

APART static void descend(int depth, jmp_buf to, int value) {
  volatile char frame[100];
  frame[depth] = 1;
  note(depth);
  if (depth == zero) longjmp(to, value);
  descend(depth - 1, to, value);
  note(-frame[depth]);
}

/* What was live at the setjmp must come back, although its locals have been reused since. */
APART static void keeps_locals(int a, double b, long long c) {
  if (setjmp(top)) {
    note(a + (long long)b + c);
    return;
  }
  for (int i = 0; i < 3 + zero; i++) note(i * a);
  descend(5, top, 1);
}

/* Each activation has its own identity, so a jump passes through the deeper ones. */
APART static int nests(int depth, jmp_buf outer) {
  jmp_buf own;
  int value = setjmp(own);
  if (value) return depth * 100 + value;
  if (depth == 0) descend(2, outer, 7);
  return 1 + nests(depth - 1, depth == 3 ? own : outer);
}

APART static void two_buffers(void) {
  volatile int turns = 0;
  note(1000 + setjmp(top));
  for (volatile int i = 0; i < 2; i++) {
    while (turns % 3 != 2) {
      note(2000 + setjmp(inner));
      if (++turns % 4 == 1) descend(1, inner, turns);
    }
    turns++;
  }
  if (turns < 12) longjmp(top, zero);
}

/* Were the stack pointer not put back, this would run off the stack. */
APART static void restores_stack(void) {
  static int turns;
  setjmp(top);
  volatile char *block = __builtin_alloca(10000 + zero);
  block[0] = 1;
  if (++turns < 50) descend(1, top, 1);
}

MAIN {
  keeps_locals(3 + zero, 40.5 + zero, 5000000000 + zero);
  note(nests(5, top));
  two_buffers();
  restores_stack();
}
