# GNU awk.
version=5.2.1
licence=GPL-3.0-or-later
source=debian:g/gawk/gawk_5.2.1.orig.tar.xz
sha256=2337a0283b180ec1b9c727973a34781c6478b3ae9bcbdcca0a4dc49861d75a65

configure --disable-{extensions,mpfr,pma} --without-readline
make -C support
make gawk
install -D gawk -t "$out/bin"
ln -s gawk "$out/bin/awk"
