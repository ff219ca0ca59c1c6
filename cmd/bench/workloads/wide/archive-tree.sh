setup() { sources 5000; }
reset() { discard out; }
work() {
  mkdir out
  tar cz src | tar xz -C out
  find out -name '*.c' -print0 | sort -z | xargs -0 md5sum | cksum
}
