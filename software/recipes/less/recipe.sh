# The pager.
version=668
licence="GPL-3.0-or-later OR BSD-2-Clause"
source=debian:l/less/less_668.orig.tar.gz
sha256=2819f55564d86d542abbecafd82ff61e819a3eec967faa36cd3e68f1596a44b8
needs=ncurses
notices="COPYING LICENSE"

configure --with-regex=posix --with-editor=vi
make less
install -D less -t "$out/bin"
