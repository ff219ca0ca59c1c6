# musl, compiled for wasm32. The libc recipe finishes it, so that a change to our port rebuilds little.
version=1.2.5
licence=MIT
notices=COPYRIGHT
source=debian:m/musl/musl_1.2.5.orig.tar.gz
sha256=a9a118bbe84d8764da0ea0d28b3ab3fae8477fc7e4085d90102b8596fc7c75e4
files=libc/arch

# Types are riscv32's. System call numbers and the 128-bit long double are riscv64's.
cp -r arch/riscv32 arch/wasm32
cp arch/riscv64/bits/{syscall.h.in,float.h} "$software"/libc/arch/*.h arch/wasm32
mv arch/wasm32/{syscall.h.in,float.h} arch/wasm32/bits
rm arch/wasm32/bits/fenv.h
sed -i 's/_Addr int/_Addr long/' arch/wasm32/bits/alltypes.h.in # clang's size_t
echo '#define PAGESIZE 4096' >arch/wasm32/bits/limits.h
sed -i 's/define __PRIPTR ""/define __PRIPTR "l"/' include/inttypes.h
sed -i /SA_RESTORER/d arch/wasm32/bits/signal.h
sed -i 's/define BUFSIZ 1024/define BUFSIZ 8192/' include/stdio.h

# Our port replaces these under other names, or they need what WebAssembly lacks.
rm -r src/malloc/{mallocng,oldmalloc} src/malloc/{calloc,free,libc_calloc,lite_malloc,realloc,replaced}.c \
	src/linux/{sbrk,wait4}.c src/locale/{strcoll,uselocale}.c src/misc/getrusage.c src/mman/munmap.c \
	src/signal/{getitimer,setitimer,siglongjmp}.c src/stat/{fstat,fstatat}.c src/stdio/{ftrylockfile,funlockfile}.c \
	src/stdlib/qsort_nr.c src/unistd/lseek.c src/thread/pthread_cancel.c src/env/__stack_chk_fail.c \
	src/string/{bcmp,memchr,memcmp,memcpy,memmove,memrchr,memset,stpcpy,strchr,strchrnul,strcmp,strcpy,strlen,strncmp}.c \
	src/env/__libc_start_main.c

cat >config.mak <<END
ARCH = wasm32
CC = clang-19 --target=wasm32-unknown-unknown -mcpu=mvp -msign-ext -mmutable-globals -mnontrapping-fptoint
CFLAGS = -O2 -w -Xclang -disable-red-zone
AR = $AR
RANLIB = $RANLIB
END
make lib/libc.a
mkdir "$out/host"
cp -a . "$out/host/tree"
