# Perl-compatible regular expressions, for grep and Git.
version=10.46
licence="BSD-3-Clause WITH PCRE2-exception"
source=debian:p/pcre2/pcre2_10.46.orig.tar.gz
sha256=8d28d7f2c3b970c3a4bf3776bcbb5adfc923183ce74bc8df1ebaad8c1985bd07
notices=LICENCE.md

configure
make libpcre2-8.la
install -Dm644 .libs/libpcre2-8.a -t "$out/lib"
install -Dm644 src/pcre2.h -t "$out/include"
