setup() { records 200000 >in; }
work() {
  sort in >out
  tail -n 1 out
}
check() { cksum out; }
