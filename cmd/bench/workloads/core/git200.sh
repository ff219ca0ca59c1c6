setup() { for ((i = 0; i < 2 * PERCENT; i++)); do echo "file $i" >f$i.txt; done; }
reset() { discard .git; }
work() {
  git init -q -b main
  git add .
  git -c user.name=a -c user.email=a@example.com -c maintenance.auto=false commit -qm one
  git log --format=%T:%s
}
