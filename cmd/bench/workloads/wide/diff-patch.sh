setup() {
  prose 50000 >old
  sed '0~37s/teapot/kettle/; 0~101d' old >new
}
work() {
  diff -u old new >change
  patch -s -o patched old change && cmp new patched && wc -l <change
}
