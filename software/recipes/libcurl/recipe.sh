# libcurl's own headers, with software/http behind them in place of its code.
version=8.14.1
licence=curl
source=debian:c/curl/curl_8.14.1.orig.tar.gz
sha256=6766ada7101d292b42b8b15681120acd68effa4a9660935853cf6d61f0d984d4
files="http/http.h http/handle.h http/handle.c http/multi.c http/transfer.c"

$CC -O2 -Wall -Werror -D_GNU_SOURCE -Iinclude -c "$software"/http/{handle,multi,transfer}.c
mkdir "$out/lib"
$AR rcs "$out/lib/libcurl.a" ./*.o
install -Dm644 include/curl/*.h -t "$out/include/curl"
