package main

import (
	"fmt"
)

func init() {
	register(group{name: "copy", about: "`dormouse cp`, against a native copy and sync", run: copies})
}

func copies(b *bench) {
	s := b.serve()
	megabytes, folders := scaled(1000), scaled(50)
	for _, input := range []struct{ name, make string }{
		{fmt.Sprintf("%d MB of random bytes", megabytes), fmt.Sprintf("head -c %d000000 /dev/urandom > input", megabytes)},
		{fmt.Sprintf("%d,000 files of 1 KB", folders), fmt.Sprintf(
			"for d in input/{1..%d}; do mkdir -p $d; head -c 1000000 /dev/urandom | split -a 3 -b 1000 - $d/; done", folders)},
	} {
		dir := b.tempDir()
		shell := func(script string) { output(b.native(dir, "bash", "-ec", script)) }
		var native, in, out samples
		for range 5 {
			// New bytes each time, or the store would find that it has them already.
			shell("rm -rf input native back; " + input.make + "; sync -f .")
			vm := s.create()
			s.settle()
			native = append(native, timed(func() { shell("cp -Rp --reflink=never input native; sync -f .") }))
			in = append(in, timed(func() { output(s.Command(b.ctx, "cp", dir+"/input", vm+":")) }))
			// Asleep, the VM has its files in the store alone.
			s.sleep(vm)
			out = append(out, timed(func() {
				output(s.Command(b.ctx, "cp", vm+":input", dir+"/back"))
				shell("sync -f .")
			}))
			shell("diff -r input back")
			s.delete(vm)
		}
		shell("rm -rf input native back")
		versus("Into a VM: "+input.name, in.median(), native.median(), atMost(3))
		versus("Out of a VM: "+input.name, out.median(), native.median(), atMost(3))
	}
}
