//go:build unix && !linux

package wazero

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const protection, flags = unix.PROT_READ | unix.PROT_WRITE, unix.MAP_PRIVATE | unix.MAP_ANON

// reserve maps zeros for the largest that the memory may become, since it cannot be moved cheaply.
func reserve(_, most int) ([]byte, error) { return unix.Mmap(-1, 0, max(most, 1), protection, flags) }

func extend([]byte, int) ([]byte, error) { return nil, unix.ENOMEM }

// discard frees whole pages, which then read as zeros. Only Linux promises that of madvise.
func discard(pages []byte) error {
	_, err := unix.MmapPtr(-1, 0, unsafe.Pointer(&pages[0]), uintptr(len(pages)), protection, flags|unix.MAP_FIXED)
	return err
}

func useHugePages([]byte, bool) {}
