# GNU find and xargs.
version=4.10.0
licence=GPL-3.0-or-later
source=debian:f/findutils/findutils_4.10.0.orig.tar.xz
sha256=1387e0b67ff247d2abde998f90dfbf70c1491391a59ddfecb8ae698789f0a4f5

configure --without-selinux
make -C gl
make -C lib
make -C find install-exec
make -C xargs install-exec
