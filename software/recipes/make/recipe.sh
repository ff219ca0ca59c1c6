# GNU make.
version=4.4.1
licence=GPL-3.0-or-later
source=debian:m/make-dfsg/make-dfsg_4.4.1.orig.tar.xz
sha256=3b16b00ea1079af9f8096bbc71ff7cc00c249fc6a862003da3c42308a0adb0fe

# Debian removes the manual from the archive.
install -D /dev/null doc/Makefile.in
configure --without-guile --disable-load make_cv_synchronous_posix_spawn=yes
make -C lib -o Makefile
make -o Makefile make
install -D make -t "$out/bin"
