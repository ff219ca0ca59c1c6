setup() { sources 10000; }
work() {
  rg -n legacy_offset src | sort | cksum
  rg -li 'étape 1[0-9]\.|count \* 97[0-9]' src | wc -l
}
