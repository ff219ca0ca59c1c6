setup() {
  sources 500
  cat >Makefile <<'MAKEFILE'
OBJECTS := $(patsubst src/%.c,out/%.o,$(sort $(wildcard src/*/*.c)))
program: $(OBJECTS) ; @cat $^ | cksum >$@
out/%.o: src/%.c ; @mkdir -p $(@D) && sed -n 's/^static int //p' $< >$@
MAKEFILE
}
reset() { discard out program; }
work() { make -s && make -q && cat program; }
