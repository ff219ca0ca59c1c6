work() {
  s=0 n=$((500 * PERCENT))
  for ((i = 0; i < n; i++)); do s=$(((s + i * 3) % 1000003)); done
  echo $s
}
