# GNU which.
version=2.21
licence=GPL-3.0-or-later
source=debian:g/gnu-which/gnu-which_2.21+dfsg.orig.tar.gz
sha256=0d3cfbda99a560b024006d785c9c4cc5605736948ce63b446776a278d58cbdab

configure
make -C tilde
make which
install -D which -t "$out/bin"
