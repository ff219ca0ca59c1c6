# GNU gzip, and its scripts.
version=1.13
licence=GPL-3.0-or-later
source=debian:g/gzip/gzip_1.13.orig.tar.xz
sha256=7454eb6935db17c6655576c2e1b0fabefd38b4d0936e0f87f48cd062ce91a057

configure GREP=grep
make -C lib
make install-exec DEFS="-DHAVE_CONFIG_H -DUNALIGNED_OK" SUBDIRS=. SHELL=/bin/bash
