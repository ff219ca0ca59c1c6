setup() { echo x >f; }
work() {
  for ((i = 0; i < PERCENT; i++)); do cat f; done >out
  wc -l <out
}
