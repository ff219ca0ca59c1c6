# The toolchain that builds every other recipe: dormouse-cc, and musl with our port.
version=1
licence="Apache-2.0 WITH LLVM-exception"
notices=compiler-rt
needs=musl
files="libc/include libc/src toolchain"

cp -a "$deps/musl/host/tree/." .
cp -r "$software/libc/include" port
cp "$software"/libc/src/internal/*.h src/internal
sed -i -f "$software/libc/src/glibc.sed" \
	src/{ctype/{iswlower,towctrans,wcwidth}.c,errno/__strerror.h,regex/regcomp.c,string/strsignal.c,time/__tz.c}
touch src/errno/strerror.c
# musl prefers src/DIR/wasm32/NAME.c to src/DIR/NAME.c.
for file in "$software"/libc/src/*/*.c; do
	name=${file#"$software/libc/"}
	install -Dm644 "$file" "${name%/*}/wasm32/${name##*/}"
done
make lib/libc.a CPPFLAGS="-msimd128 -fno-vectorize -fno-slp-vectorize -idirafter $(clang-19 -print-resource-dir)/include"

sysroot=$out/host
make install-headers DESTDIR= includedir="$sysroot/include/musl"
cp -r port "$sysroot/include"
install -D "$software/toolchain/dormouse-cc" "$sysroot/bin/dormouse-cc"
install -Dm644 lib/libc.a "$sysroot/lib/libc.a"
cp "$(clang-19 -print-resource-dir)/lib/wasi/libclang_rt.builtins-wasm32.a" "$sysroot/lib/libbuiltins.a"
for name in m rt pthread crypt util dl; do "$AR" rc "$sysroot/lib/lib$name.a"; done
install -D /bin/true "$sysroot/libexec/wasm-opt"
cp /usr/share/doc/libclang-rt-19-dev-wasm32/copyright compiler-rt

# Listing what libc has saves configure most of its test programs.
{
	"$NM" --extern-only --defined-only --just-symbol-name lib/libc.a | sed -n 's/^[a-z][a-z0-9_]*$/ac_cv_func_&=yes/p'
	(cd include && find . -name '*.h' -printf 'ac_cv_header_%P=yes\n') | tr ./- ___
} >"$sysroot/lib/contents.site"
install -Dm644 "$software/toolchain/config.site" -t "$sysroot/share"
