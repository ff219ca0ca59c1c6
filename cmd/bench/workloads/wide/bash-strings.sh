setup() { prose 5000 >in; }
work() {
  local -A seen
  while read -r first second rest; do
    key=${first^^}:${second:0:2}
    rest=${rest//teapot/}
    [[ $rest =~ ([0-9]+)$ ]] && seen[$key]=$((${seen[$key]:-0} + ${#rest} + BASH_REMATCH[1]))
  done <in
  for key in "${!seen[@]}"; do echo "$key ${seen[$key]}"; done | sort | cksum
}
