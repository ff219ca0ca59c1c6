# ps, free, pgrep and pkill.
version=4.0.4
licence="GPL-2.0-or-later AND LGPL-2.1-or-later"
source=debian:p/procps/procps_4.0.4.orig.tar.xz
sha256=22870d6feb2478adb617ce4f09a787addaf2d260c5a8aa7b17d889a962c5e42e
notices="COPYING COPYING.LIB"

configure PKG_CONFIG=true --without-{ncurses,systemd,elogind} --disable-{numa,kill,w,pidwait}
make src/ps/pscommand src/{free,pgrep,pkill}
install -D src/ps/pscommand "$out/bin/ps"
install src/{free,pgrep,pkill} "$out/bin"
