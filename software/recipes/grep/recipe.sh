# GNU grep, with -P.
version=3.11
licence=GPL-3.0-or-later
source=debian:g/grep/grep_3.11.orig.tar.xz
sha256=1db2aedde89d0dea42b16d9528f894c8d15dae4e190b59aecc78f5a951276eab
needs=pcre2

sed -i /obsolescent/d src/egrep.sh # As Debian does: scripts still use egrep and fgrep.
configure --enable-perl-regexp PCRE_CFLAGS=" " PCRE_LIBS=-lpcre2-8
make -C lib
make -C src install-exec

# For make conformance.
make -C tests get-mb-cur-max
install -D tests/get-mb-cur-max config.h -t "$out/host/check"
