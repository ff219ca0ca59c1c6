# fd, as agentOS built it for WASI. vm/kernel/wasi_agentos.go serves its private imports.
version=10.4.2
licence="Apache-2.0"
notices=/usr/share/common-licenses/Apache-2.0
source=npm:@rivet-dev/agentos-runtime-core@0.2.21
sha256=60a0f8eb04836141d4f21670600c67364e3078e5d3c1c1f3dcd20a4dd954b0b1

install -D commands/fd -t "$out/libexec"
sed "s|@prefix@|$prefix|" "$recipe/fd" | install -D /dev/stdin "$out/bin/fd"
