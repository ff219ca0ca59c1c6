# GNU tar.
version=1.35
licence=GPL-3.0-or-later
source=debian:t/tar/tar_1.35+dfsg.orig.tar.xz
sha256=9ae57e981c1e73c0eebc2b26c9b0c4497fe310ef1d516ea430efb5470b71f7a8

configure --without-{posix-acls,selinux,xattrs} --disable-acl FORCE_UNSAFE_CONFIGURE=1
make -C gnu
make -C lib
make -C src install-exec
