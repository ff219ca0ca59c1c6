setup() {
  records 20000 >part
  for _ in {1..32}; do cat part; done >in
}
work() { sha256sum in; }
