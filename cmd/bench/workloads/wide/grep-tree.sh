setup() { sources 10000; }
work() {
  grep -rn legacy_offset src | sort | cksum
  grep -rliE 'étape 1[0-9]\.|count \* 97[0-9]' src | wc -l
}
