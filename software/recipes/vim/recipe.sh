# Vim, with help and syntax colours.
version=9.1.1230
licence=Vim
source=debian:v/vim/vim_9.1.1230.orig.tar.xz
sha256=203640cca8fa97603868ef42f34eeb723803ab15fd141b68b1cba54b7993b2bf
needs=ncurses
notices=LICENSE

cd src
sed -i /setjmp/d osdef?.h.in # Here these are macros.
# Held up for a millisecond while it looks for a key, Vim makes its timeout negative, and waits for ever.
sed -i 's/wait_time -= elapsed_time;/wait_time -= MIN(elapsed_time, wait_time);/' ui.c
configure --with-features=normal --with-tlib=tinfo --without-x \
	--disable-{gui,netbeans,acl,gpm,selinux,smack,xattr,canberra,libsodium} \
	vim_cv_{toupper_broken,getcwd_broken,stat_ignores_slash,timer_create_works}=no \
	vim_cv_{terminfo,memmove_handles_overlap}=yes vim_cv_tgetent=zero vim_cv_uname_output=Linux
make vim LINK_AS_NEEDED=yes
install -D vim -t "$out/bin"
for name in vi view ex vimdiff; do ln -s vim "$out/bin/$name"; done
$CC -O2 -DUNIX xxd/xxd.c -o "$out/bin/xxd"

cd ../runtime
rm -r doc/{version[4-9],todo,os_*,gui*,if_*}.txt syntax/{testdir,generator} indent/testdir autoload/README.txt
(cd doc && cc doctags.c -o doctags && ./doctags [a-z]*.txt | sort >tags)
runtime=$out/share/vim/vim91
install -Dm644 doc/*.txt doc/tags -t "$runtime/doc"
cp -r autoload colors compiler ftplugin import indent pack plugin syntax \
	{defaults,filetype,ftoff,ftplugin,ftplugof,indent,indoff,optwin,scripts}.vim "$runtime"
