# GNU coreutils, as one program that is compiled and loaded once.
version=9.7
licence=GPL-3.0-or-later
source=debian:c/coreutils/coreutils_9.7.orig.tar.xz
sha256=e8bb26ad0293f9b5a1fc43fb42ba970e312c66ce92c1b0b16713d7500db251bf

configure --enable-single-binary=symlinks --disable-{acl,xattr,libcap} --without-{selinux,openssl,libgmp} \
	--enable-install-program=arch,hostname --enable-no-install-program=stdbuf,chcon,runcon,pinky
make install-exec

# For make conformance.
make src/getlimits
install -D src/getlimits lib/config.h -t "$out/host/check"
