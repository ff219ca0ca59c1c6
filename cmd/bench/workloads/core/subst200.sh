# shellcheck disable=SC2116 # the point is the substitution
work() {
  s=0
  for ((i = 0; i < 2 * PERCENT; i++)); do
    x=$(echo $i)
    s=$((s + x))
  done
  echo $s
}
