reset() { discard d; }
work() {
  mkdir d
  for ((i = 0; i < 10 * PERCENT; i++)); do echo "file $i" >d/f$i.txt; done
  find d -type f >a
  grep -rl 77 d >b
  wc -l <a
  wc -l <b
}
