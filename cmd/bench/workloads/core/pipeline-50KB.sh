setup() { records 1000 >in; }
# shellcheck disable=SC2002,SC2018,SC2019 # the point is a pipeline of four plain programs
work() { cat in | grep 7 | tr a-z A-Z | wc -l; }
