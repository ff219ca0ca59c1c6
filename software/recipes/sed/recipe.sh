# GNU sed.
version=4.9
licence=GPL-3.0-or-later
source=debian:s/sed/sed_4.9.orig.tar.xz
sha256=6e226b732e1cd739464ad6862bd1a1aba42d7982922da7a53519631d24975181

configure --disable-acl --without-selinux
make install-exec SUBDIRS=.

# For make conformance.
make testsuite/{get-mb-cur-max,test-mbrtowc}
install -D testsuite/{get-mb-cur-max,test-mbrtowc} config.h -t "$out/host/check"
