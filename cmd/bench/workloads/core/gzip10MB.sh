setup() { records 200000 >in; }
work() { gzip -c in >in.gz; }
check() { gzip -dc in.gz | sha256sum; }
