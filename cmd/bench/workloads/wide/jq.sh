setup() {
  prose 30000 | awk '{ printf "{\"id\": %d, \"kind\": \"%s\", \"tags\": [\"%s\", \"%s\"], \"text\": \"%s\"}\n", $NF, $1, $2, $3, $0 }' >in.json
}
work() { jq -sc 'group_by(.kind) | map({kind: .[0].kind, ids: (map(.id) | add), tags: (map(.tags[]) | unique | length)})' in.json; }
