# GNU patch.
version=2.8
licence=GPL-3.0-or-later
source=debian:p/patch/patch_2.8.orig.tar.xz
sha256=f87cee69eec2b4fcbf60a396b030ad6aa3415f192aa5f7ee84cad5e11f7f5ae3

configure --disable-xattr
make -C lib
make -C src install-exec
