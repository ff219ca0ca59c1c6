work() {
  i=0 s=0 n=$((20 * PERCENT))
  while [ $i -lt $n ]; do
    s=$((s + i))
    i=$((i + 1))
  done
  echo $s
}
