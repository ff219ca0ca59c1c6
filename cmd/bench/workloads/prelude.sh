# Comes before each workload, which defines `work` and any of the other three. Each is called in a shell of its own.
setup() { :; } # once, untimed
reset() { :; } # before each run, untimed
work() { :; }  # timed; it must print what it prints on Linux
check() { :; } # last, untimed; so must this

measure() {
  local start=${EPOCHREALTIME/./}
  work || exit
  echo "microseconds: $((${EPOCHREALTIME/./} - start))"
}

# Moves things out of the way. Deleting them would leave Linux with work to do during the next run.
discard() {
  local name
  for name; do
    [[ ! -e $name ]] || mv "$name" "${TMPDIR:-/tmp}/old$SRANDOM"
  done
}

# records COUNT prints shuffled lines of 51 bytes. As with every size here, PERCENT scales the count.
records() {
  awk -v n=$(($1 * PERCENT / 100)) 'BEGIN {
    for (i = 0; i < n; i++) printf "%06d user%03d lorem ipsum dolor sit amet, i%06d\n", i * 7919 % 200003, i % 1000, i
  }'
}

# prose COUNT prints lines of about 100 bytes, in several scripts.
prose() {
  awk -v n=$(($1 * PERCENT / 100)) 'BEGIN {
    kinds = split("the quick dormouse naïve café über größe niño привет мир 日本語 眠り sleeps under a teapot while seven bright clocks argue", word)
    for (i = seed = 1; i <= n; i++) {
      line = ""
      for (j = 0; j < 14; j++) line = line word[(seed = seed * 16807 % 2147483647) % kinds + 1] " "
      print line i
    }
  }'
}

# sources COUNT writes that many C files of about 2 KB under src/, a hundred to a folder.
sources() {
  local count=$(($1 * PERCENT / 100)) folders=() i
  for ((i = 0; i * 100 < count; i++)); do folders+=("src/m$i"); done
  mkdir -p "${folders[@]}"
  awk -v n=$count 'BEGIN {
    for (i = 0; i < n; i++) {
      file = "src/m" int(i / 100) "/f" i ".c"
      for (j = 0; j < 20; j++)
        printf "/* Étape %d. */\nstatic int step_%d_%d(struct state *s)\n{\n\treturn s->count * %d + %s;\n}\n\n", j, i, j, i * j % 977, (i + j) % 311 ? "OFFSET" : "legacy_offset()" > file
      close(file)
    }
  }'
}

# repository writes 10,000 source files, and a history of 1,000 commits that ends in them.
repository() {
  sources 10000
  git init -q -b main
  git config gc.auto 0
  git config maintenance.auto false
  git config user.name bench
  git config user.email bench@example.com
  git add .
  GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000' git commit -qm start
  awk -v n=$((10 * PERCENT)) 'BEGIN {
    for (i = 1; i < n; i++) {
      printf "commit refs/heads/main\ncommitter bench <bench@example.com> %d +0000\ndata <<E\nChange %d\nE\n", 1700000000 + i, i
      if (i == 1) print "from refs/heads/main^0"
      notes = notes "note " i "\n"
      printf "M 644 inline NOTES\ndata <<E\n%sE\nM 644 inline src/m%d/f%d.c\ndata <<E\nint changed = %d;\nE\n", notes, i * 7 / 100, i * 7, i
    }
  }' | git fast-import --quiet
  git reset -q --hard
  git repack -adq
  git prune-packed
}
