# node, Pi and pi-acp. They are one package because a checkpoint keeps the package of each running
# program, and Pi loads its parts as it needs them.
version=20.19.0+pi0.73.1
licence="MIT AND Apache-2.0 AND BSD-2-Clause AND BSD-3-Clause AND ISC AND Zlib"
needs=quickjs
files="node/host node/lib node/pi node/build node/package.json node/package-lock.json http/http.h"
notices=npm-packages.txt

mkdir "$out/bin"
# shellcheck disable=SC2086 # The flags are lists.
$CC $CFLAGS $CPPFLAGS $LDFLAGS -Wall -Werror -D_GNU_SOURCE -DPREFIX="\"$prefix\"" -I"$software/http" \
	"$software"/node/host/{main,engine,file,process,text}.c -lquickjs -o "$out/bin/node"

cp -r "$software"/node/{lib,pi,build,package.json,package-lock.json} .
npm ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund
node build/main.mjs "$deps/quickjs/host/compile" "$out" "$prefix" >npm-packages.txt
