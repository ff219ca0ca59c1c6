# The terminfo library, entries for common terminals, and clear, reset and tput.
version=6.5
licence=X11
source=debian:n/ncurses/ncurses_6.5+20250216.orig.tar.gz
sha256=b37baafa436e7133bb12a185cb8f60e1599b1947e9f0181c76f3190acf28b6eb

configure --without-{ada,cxx,cxx-binding,debug,manpages,tests,gpm,dlsym} --disable-{db-install,stripping,widec} \
	--with-termlib --enable-overwrite --with-build-cc=cc --with-terminfo-dirs="/etc/terminfo:$prefix/share/terminfo" \
	--with-default-terminfo-dir="$prefix/share/terminfo"
make -C include install
make -C ncurses ../lib/libtinfo.a
make -C progs clear tput tset infocmp DEPS_CURSES= LIBS_CURSES= LIBS_TINFO="-L../lib -ltinfo" LIBS_TIC="-L../lib -ltinfo"
install -Dm644 lib/libtinfo.a -t "$out/lib"
install -D progs/{clear,tput,tset,infocmp} -t "$out/bin"
ln -s tset "$out/bin/reset"
mkdir -p "$out/share/terminfo"
tic -x -o "$out/share/terminfo" misc/terminfo.src \
	-e ansi,dumb,linux,screen,screen-256color,tmux,tmux-256color,vt100,vt220,xterm,xterm-256color,alacritty,foot
