setup() {
  mkdir d
  for ((i = 0; i < 2 * PERCENT; i++)); do echo "file $i" >d/f$i.txt; done
}
reset() { discard x; }
work() {
  tar cf d.tar d
  mkdir x
  tar xf d.tar -C x
  cat x/d/f$((2 * PERCENT - 1)).txt
}
check() { diff -r d x/d; }
