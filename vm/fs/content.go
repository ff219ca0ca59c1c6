package fs

import (
	"math"
	"slices"

	"dormouse/vm/blob"
	"dormouse/vm/linux"
	"dormouse/vm/tree"
)

const (
	// ChunkSize is the unit in which contents are loaded, copied and stored.
	ChunkSize = 64 << 10
	// MaxSize is the largest size of a file.
	MaxSize = math.MaxInt64 - ChunkSize
)

// minChunk is the shortest that any chunk but a file's first is kept, so that the
// limit on bytes bounds their number too.
const minChunk = 4 << 10

func shortest(index uint64) int { return int(min(index, 1)) * minChunk }

var zeros [ChunkSize]byte

// A chunk may be shorter than ChunkSize, or absent: the rest reads as zeros.
// Save freezes it by moving its data into a Ref, and the next write copies it.
type chunk struct {
	data   []byte
	frozen *blob.Ref
	length int
}

func (c *chunk) bytes() ([]byte, error) {
	if c.frozen == nil {
		return c.data, nil
	}
	return payloadOf(c.frozen, int64(c.length))
}

func payloadOf(ref *blob.Ref, length int64) ([]byte, error) {
	body, err := ref.Body()
	if err != nil {
		return nil, err
	}
	if int64(len(body.Payload)) != length {
		return nil, linux.EIO
	}
	return body.Payload, nil
}

// View returns some of the file's bytes from an offset on, and none only at its
// end. They are valid until the next change, and must not be written.
func (n *Inode) View(offset int64) ([]byte, error) {
	if offset >= n.Size {
		return nil, nil
	}
	if n.whole != nil {
		data, err := payloadOf(n.whole, n.Size)
		if err != nil {
			return nil, err
		}
		return data[offset:], nil
	}
	c, found, err := n.chunks.Get(uint64(offset / ChunkSize))
	if err != nil {
		return nil, err
	}
	within, view := offset%ChunkSize, zeros[:]
	if found && within < int64(c.length) {
		if view, err = c.bytes(); err != nil {
			return nil, n.readAhead(uint64(offset/ChunkSize), err)
		}
	}
	view = view[within:]
	return view[:min(int64(len(view)), n.Size-offset)], nil
}

// Window makes room for up to length bytes at an offset, at least one, and
// returns it for the caller to fill.
func (n *Inode) Window(offset, length int64) ([]byte, error) {
	if offset > MaxSize-length {
		return nil, linux.EFBIG
	}
	fs, index, within := n.volume.fs, uint64(offset/ChunkSize), int(offset%ChunkSize)
	c, found, err := n.chunks.Get(index)
	if err != nil {
		return nil, err
	}
	if !found {
		c = new(chunk)
	}
	end := within + int(min(length, int64(ChunkSize-within)))
	if free := max(fs.Limit.Bytes-fs.used.Bytes, 0); int64(max(end, shortest(index))-c.length) > free {
		if end = c.length + int(free); end <= within || end < shortest(index) {
			return nil, linux.ENOSPC
		}
	}
	grown := max(end, c.length, shortest(index))
	if within == 0 && end >= c.length && c.frozen != nil {
		// All of it will be overwritten, so it need not be loaded.
		c.frozen, c.data = nil, make([]byte, c.length, grown)
		fs.unsaved += int64(c.length)
	} else if err := fs.thaw(c); err != nil {
		return nil, err
	}
	if grown > cap(c.data) {
		// A file that has filled one chunk will probably fill the next.
		capacity := max(grown, min(2*cap(c.data), ChunkSize))
		if index > 0 && offset <= n.allocated {
			capacity = ChunkSize
		}
		c.data = append(make([]byte, 0, capacity), c.data...)
	}
	fs.resize(n, c, grown)
	n.chunks.Put(index, c)
	n.Size = max(n.Size, offset+int64(end-within))
	fs.modify(n)
	return c.data[within:end], nil
}

func (fs *FS) thaw(c *chunk) error {
	if c.frozen == nil {
		return nil
	}
	data, err := c.bytes()
	if err != nil {
		return err
	}
	c.frozen, c.data = nil, slices.Clone(data)
	fs.unsaved += int64(c.length)
	return nil
}

// resize relies on a chunk's spare capacity being zeros.
func (fs *FS) resize(n *Inode, c *chunk, length int) {
	growth := int64(length - c.length)
	c.data, c.length = c.data[:length], length
	n.allocated += growth
	fs.used.Bytes += growth
	fs.unsaved += max(growth, 0)
}

// Write stores bytes at an offset, and returns how many, which is all unless it fails.
func (n *Inode) Write(offset int64, data []byte) (written int, err error) {
	for written < len(data) {
		window, err := n.Window(offset+int64(written), int64(len(data)-written))
		if err != nil {
			return written, err
		}
		written += copy(window, data[written:])
	}
	return written, nil
}

// Truncate sets the file's size.
func (n *Inode) Truncate(size int64) error {
	fs := n.volume.fs
	switch {
	case size > MaxSize:
		return linux.EFBIG
	case size == 0:
		fs.used.Bytes -= n.allocated
		n.chunks, n.allocated = tree.Tree[uint64, *chunk, chunkCodec]{}, 0
	case size < n.Size:
		if err := fs.dropFrom(n, size); err != nil {
			return err
		}
	}
	n.Size = size
	fs.modify(n)
	return nil
}

func (fs *FS) dropFrom(n *Inode, size int64) error {
	var edge *chunk
	var doomed []uint64
	var freed int64
	first, keep := uint64(size/ChunkSize), int(size%ChunkSize)
	err := n.chunks.Ascend(first, func(index uint64, c *chunk) bool {
		if index > first || keep == 0 {
			doomed, freed = append(doomed, index), freed+int64(c.length)
		} else if c.length > keep {
			edge = c
		}
		return true
	})
	if err != nil {
		return err
	}
	if edge != nil {
		if err := fs.thaw(edge); err != nil {
			return err
		}
		kept := make([]byte, max(keep, shortest(first)))
		copy(kept, edge.data[:keep])
		edge.data = kept
		fs.resize(n, edge, len(kept))
		n.chunks.Put(first, edge)
	}
	for _, index := range doomed {
		n.chunks.Delete(index)
	}
	n.allocated -= freed
	fs.used.Bytes -= freed
	return nil
}

// SeekData returns where data next starts, from an offset inside the file.
func (n *Inode) SeekData(offset int64) (int64, error) {
	if n.whole != nil {
		return offset, nil
	}
	at := n.Size
	err := n.chunks.Ascend(uint64(offset/ChunkSize), func(index uint64, _ *chunk) bool {
		at = max(offset, int64(index)*ChunkSize)
		return false
	})
	if err == nil && at >= n.Size {
		err = linux.ENXIO
	}
	return at, err
}

// SeekHole returns where a hole next starts, from an offset inside the file.
func (n *Inode) SeekHole(offset int64) (int64, error) {
	if n.whole != nil {
		return n.Size, nil
	}
	next := uint64(offset / ChunkSize)
	err := n.chunks.Ascend(next, func(index uint64, _ *chunk) bool {
		if index != next {
			return false
		}
		next++
		return true
	})
	return min(max(offset, int64(next)*ChunkSize), n.Size), err
}
