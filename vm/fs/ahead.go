package fs

import (
	"errors"

	"dormouse/vm/blob"
)

// Each load from the store puts a process to sleep, which costs more than a small
// blob does. So an error that asks for one chunk also names those that will
// probably be next. These are only hints, and stop at whatever is not in memory.

const (
	chunksAhead = 32
	// Files that were made together have neighbouring numbers, and tend to be read together.
	neighbours   = 64
	maxNeighbour = 16 << 10
)

// readAhead adds to the error of reading one of a file's chunks.
func (n *Inode) readAhead(index uint64, err error) error {
	if missing, ok := errors.AsType[*blob.Missing](err); ok && index > 0 {
		missing.Ahead = n.nextChunks(index)
	} else if ok {
		missing.Ahead = n.volume.fs.nextFiles(n)
	}
	return err
}

// nextChunks returns none unless the chunk before is in memory, as it is when a file is read in order.
func (n *Inode) nextChunks(index uint64) (refs []*blob.Ref) {
	_ = n.chunks.Ascend(index-1, func(i uint64, c *chunk) bool {
		if c.absent() && i > index {
			refs = append(refs, c.frozen)
		}
		return i < index+chunksAhead && (i >= index || !c.absent())
	})
	return refs
}

// nextFiles returns none unless the last file to be loaded was near this one.
func (fs *FS) nextFiles(n *Inode) (refs []*blob.Ref) {
	last := fs.lastLoaded
	if fs.lastLoaded = n.Number; last == 0 || last == n.Number || max(last, n.Number)-min(last, n.Number) > 4*neighbours {
		return nil
	}
	first := n.Number - n.Number%neighbours
	_ = fs.inodes.Ascend(first, func(number uint64, other *Inode) bool {
		if number >= first+neighbours {
			return false
		}
		if other != n && other.Size <= maxNeighbour {
			if c, found, _ := other.chunks.Get(0); found && c.absent() {
				refs = append(refs, c.frozen)
			}
		}
		return true
	})
	return refs
}

func (c *chunk) absent() bool { return c.frozen != nil && !c.frozen.InMemory() }
