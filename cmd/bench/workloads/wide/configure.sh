# What a configure script does between compiles: here-documents, backquotes, eval, and sed on one line at a time.
setup() {
  cat >configure <<'SCRIPT'
: >confdefs.h
for n in `seq "$1"`; do
  name=`echo "sys/feature-$n.h" | sed 'y%*+%pp%;s%[^_a-zA-Z0-9]%_%g'`
  cat confdefs.h - >conftest.c <<END
#include <$name>
int main (void) { return $n; }
END
  if (eval "grep 'return [0-9]*[1-8];' conftest.c") >/dev/null 2>conftest.err; then
    eval "ac_cv_header_$name=yes"
    echo "#define HAVE_`echo "$name" | tr '[:lower:]' '[:upper:]'` `expr "$n" + 1`" >>confdefs.h
  fi
  rm -f conftest.c conftest.err
done
set | grep -c '^ac_cv_'
SCRIPT
}
work() { bash configure $((2 * PERCENT)) && cksum confdefs.h; }
