# ripgrep, as agentOS built it for WASI. vm/kernel/wasi_agentos.go serves its private imports.
version=15.1.0
licence="Unlicense AND Apache-2.0"
notices=/usr/share/common-licenses/Apache-2.0
source=npm:@rivet-dev/agentos-runtime-core@0.2.21
sha256=60a0f8eb04836141d4f21670600c67364e3078e5d3c1c1f3dcd20a4dd954b0b1

install -D commands/rg -t "$out/libexec"
sed "s|@prefix@|$prefix|" "$recipe/rg" | install -D /dev/stdin "$out/bin/rg"
