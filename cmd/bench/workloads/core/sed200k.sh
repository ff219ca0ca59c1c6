setup() { records 200000 >in; }
work() {
  sed 's/lorem/LOREM/' in >out
  tail -n 1 out
}
check() { cksum out; }
