package main

import (
	"google.golang.org/grpc/experimental"
	"google.golang.org/grpc/mem"
)

// gRPC's own pool has no size between 32 KiB and 1 MiB, and clears all of a buffer for each message.
// These leave room for what surrounds a round number of bytes.
func init() {
	const envelope = 8 << 10
	sizes := []int{256, 4 << 10, 16 << 10}
	for size := 32 << 10; size <= 2<<20; size *= 2 {
		sizes = append(sizes, size+envelope)
	}
	experimental.SetDefaultBufferPool(mem.NewTieredBufferPool(sizes...))
}
