setup() { repository; }
work() {
  git log --numstat --format=%H:%s | cksum
  git blame -s NOTES | tail -n 1 | cut -d ')' -f 2
}
