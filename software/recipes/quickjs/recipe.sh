# QuickJS, for node: its library, and a bytecode compiler that runs on the build machine.
version=2025.04.26
licence=MIT
source=debian:q/quickjs/quickjs_2025.04.26.orig.tar.xz
sha256=ec81da5b3249ed648dbc7df4a1654988910e66a118d9b71cb63534216efcfbbe
files="node/quickjs.patch node/host/compile.c"
notices=LICENSE

patch -p1 <"$software/node/quickjs.patch"
options=(-fwrapv -D_GNU_SOURCE -DCONFIG_VERSION="\"$version\"" cutils.c dtoa.c libregexp.c libunicode.c quickjs.c)
mkdir "$out"/{host,lib}
cc -O0 -I. "${options[@]}" "$software/node/host/compile.c" -lm -o "$out/host/compile" &
$CC -O2 -DNDEBUG -c "${options[@]}"
wait $!
$AR rcs "$out/lib/libquickjs.a" ./*.o
install -Dm644 quickjs.h -t "$out/include"
