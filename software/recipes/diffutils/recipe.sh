# GNU diff, diff3, sdiff and cmp.
version=3.10
licence=GPL-3.0-or-later
source=debian:d/diffutils/diffutils_3.10.orig.tar.xz
sha256=90e5e93cc724e4ebe12ede80df1634063c7a855692685919bfe60b556c9bd09e

configure PR_PROGRAM=/usr/bin/pr
make -C lib
make -C src install-exec
