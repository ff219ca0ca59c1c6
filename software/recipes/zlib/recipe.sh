# Compression, for Git.
version=1.3.1
licence=Zlib
source=debian:z/zlib/zlib_1.3.dfsg+really1.3.1.orig.tar.gz
sha256=60dd315c07f616887caa029408308a018ace66e3d142726a97db164b3b8f69fb
notices=LICENSE

$CC -O3 -DHAVE_UNISTD_H -c adler32.c compress.c crc32.c deflate.c inf{back,fast,late,trees}.c trees.c uncompr.c zutil.c
mkdir "$out/lib"
$AR rcs "$out/lib/libz.a" ./*.o
install -Dm644 zlib.h zconf.h -t "$out/include"
