# Regular expressions, for jq.
version=6.9.9
licence=BSD-2-Clause
source=debian:libo/libonig/libonig_6.9.9.orig.tar.gz
sha256=001aa1202e78448f4c0bf1a48c76e556876b36f16d92ce3207eccfd61d99f2a0

# The archive has no configure script, and these facts are all that one would find.
printf '#define %s\n' 'HAVE_'{ALLOCA_H,INTTYPES_H,STDINT_H,SYS_TYPES_H,UNISTD_H}' 1' \
	'SIZEOF_'{INT,LONG,VOIDP}' 4' 'SIZEOF_LONG_LONG 8' >src/config.h
cd src
objects=(reg{comp,enc,error,exec,ext,parse,syntax,trav}.o st.o ascii.o utf8.o unicode.o unicode_{unfold,fold1,fold2,fold3}_key.o onig_init.o)
make "${objects[@]}"
install -Dm644 oniguruma.h -t "$out/include"
mkdir "$out/lib"
$AR rcs "$out/lib/libonig.a" "${objects[@]}"
