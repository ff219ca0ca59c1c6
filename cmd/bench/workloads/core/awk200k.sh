setup() { records 200000 >in; }
work() { awk '{ c[$2]++; s = (s + $1) % 1000003 } END { print s, c["user007"] }' in; }
