# jq.
version=1.7.1
licence=MIT
source=debian:j/jq/jq_1.7.1.orig.tar.gz
sha256=fc75b1824aba7a954ef0886371d951c3bf4b6e0a921d1aefc553f309702d6ed1
needs=oniguruma

# The archive has no configure script. libm has every function that jq offers, but gamma.
read -ra defines < <(grep -oh 'HAVE_[A-Z0-9_]*' src/libm.h | grep -v '_GAMMA\|CUSTOM\|___' | sort -u | sed 's/^/-D/' | xargs)
defines+=(-DHAVE_{ALLOCA_H,ATEXIT,GETTIMEOFDAY,GMTIME_R,ISATTY,LIBONIG,LOCALTIME_R,MEMMEM,PTHREAD_KEY_CREATE,PTHREAD_ONCE}
	-DHAVE_{SETENV,SETLOCALE,STRFTIME,STRPTIME,TIMEGM,TM_TM_GMT_OFF} -DIEEE_8087 -DUSE_DECNUM -D_GNU_SOURCE)
echo "#define JQ_VERSION \"$version\"" >src/version.h
echo '#define JQ_CONFIG "--with-oniguruma"' >src/config_opts.inc
sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' src/builtin.jq >src/builtin.inc
rm src/inject_errors.c

sources=(src/*.c src/decNumber/dec{Context,Number}.c)
make "${sources[@]/%.c/.o}" CPPFLAGS="$CPPFLAGS -I. ${defines[*]}"
mkdir "$out/bin"
$CC "${sources[@]/%.c/.o}" -L"$deps/oniguruma/lib" -lonig -o "$out/bin/jq"
