setup() { mkdir origin && cd origin && repository; }
reset() { discard copy; }
work() {
  git clone -q --no-local origin copy
  git -C copy rev-parse HEAD
}
