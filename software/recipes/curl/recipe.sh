# A small curl of our own.
version=1
licence=curl
needs=libcurl
files=http/curl.c

mkdir "$out/bin"
# shellcheck disable=SC2086 # The flags are lists.
$CC $CFLAGS $CPPFLAGS $LDFLAGS -Wall -Werror -D_GNU_SOURCE "$software/http/curl.c" -lcurl -o "$out/bin/curl"
cp "$deps/libcurl/share/licences/COPYING" .
