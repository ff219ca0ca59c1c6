# Git, with its templates and shell-script commands.
version=2.47.3
licence=GPL-2.0-only
source=debian:g/git/git_2.47.3.orig.tar.xz
sha256=9c2eb1250781b3e5bfef098572d07fdf132d67e6c065e4307332ade9819a1501
needs="zlib pcre2 libcurl"

options=(prefix="$prefix" sysconfdir="$prefix/etc" uname_S=Wasm uname_M=wasm32 CC="$CC" AR="$AR" CFLAGS="$CFLAGS" LDFLAGS="$LDFLAGS"
	NO_{EXPAT,OPENSSL,PERL,PYTHON,TCLTK,GETTEXT,PTHREADS,MMAP}"=1" NO_REGEX=NeedsStartEnd USE_LIBPCRE2=1
	HAVE_{ALLOCA_H,PATHS_H,DEV_TTY,CLOCK_GETTIME,CLOCK_MONOTONIC,GETDELIM}"=1" FREAD_READS_DIRECTORIES=1
	CSPRNG_METHOD=getrandom CURL_CFLAGS="-I$deps/libcurl/include" CURL_LDFLAGS=-lcurl CURL_CONFIG=true)
make "${options[@]}" git git-remote-http git-sh-i18n--envsubst git-{difftool--helper,filter-branch,merge-{octopus,one-file,resolve}} \
	git-{mergetool,mergetool--lib,quiltimport,request-pull,sh-i18n,sh-setup,submodule,web--browse}
make -C templates install prefix="$prefix" SHELL_PATH=/bin/sh PERL_PATH=/usr/bin/perl

core=$out/libexec/git-core
install -D git -t "$out/bin"
find . -maxdepth 1 -type f -name 'git-*' ! -name '*.*' -exec install -Dt "$core" {} +
cp -r mergetools "$core"
ln -s ../../bin/git "$core/git"
ln -s git-remote-http "$core/git-remote-https"
for name in git-{receive-pack,upload-archive,upload-pack}; do ln -s git "$out/bin/$name"; done
install -Dm644 "$recipe/gitconfig" -t "$out/etc"
