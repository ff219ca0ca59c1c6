setup() {
  repository
  for file in src/m0/f1?.c; do echo '/* edited */' >>"$file"; done
}
work() {
  git status --short
  git diff --shortstat
}
