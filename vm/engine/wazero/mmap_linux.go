package wazero

import "golang.org/x/sys/unix"

// firstReservation is address space enough for most processes, and for half a million of them.
const firstReservation = 256 << 20

// reserve maps zeros. There are no guard pages, since wazero checks bounds, so the kernel merges
// neighbouring memories and they stay far below vm.max_map_count.
func reserve(initial, _ int) ([]byte, error) {
	mapped, err := unix.Mmap(-1, 0, max(initial, firstReservation),
		unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err == nil {
		useHugePages(mapped, false) // one is more than an idle shell needs
	}
	return mapped, err
}

func useHugePages(mapped []byte, use bool) {
	advice := unix.MADV_NOHUGEPAGE
	if use {
		advice = unix.MADV_HUGEPAGE
	}
	_ = unix.Madvise(mapped, advice) // a kernel without them refuses
}

// extend enlarges a mapping, which may move.
func extend(mapped []byte, size int) ([]byte, error) {
	return unix.Mremap(mapped, size, unix.MREMAP_MAYMOVE)
}

// discard frees whole pages, which then read as zeros.
func discard(pages []byte) error { return unix.Madvise(pages, unix.MADV_DONTNEED) }
