setup() { prose 50000 >in; }
work() {
  tr ' ' '\n' <in | grep -v '^[0-9]' | sort | uniq -c | sort -k1,1nr -k2 | head -n 5
  wc -m <in
}
