package fs

import (
	"errors"
	"strings"

	"dormouse/vm/blob"
	"dormouse/vm/linux"
)

// Verify checks a restored filesystem that may be forged: that it holds what it
// says it holds, no more, and only names that a guest could have made. It gives
// up as soon as it has counted past that, so a few blobs that refer to each
// other many times cannot keep it busy. load fetches what is missing.
func (fs *FS) Verify(load func(*blob.Ref) error) error {
	var counted Usage
	names := map[uint64]uint32{}
	inodes, err := collectAll(&fs.inodes, load, fs.used.Inodes)
	if err != nil {
		return err
	}
	budget := fs.used.Inodes
	for _, item := range inodes {
		n := item.value
		entries, err := collectAll(&n.entries, load, budget)
		if err != nil {
			return err
		}
		budget -= int64(len(entries))
		for _, e := range entries {
			if e.key == "" || e.key == "." || e.key == ".." || len(e.key) > linux.NAME_MAX || strings.ContainsAny(e.key, "/\x00") {
				return corrupt("a name is malformed")
			}
			names[e.value.number]++
		}
		chunks, err := collectAll(&n.chunks, load, 1+min(n.allocated, fs.used.Bytes-counted.Bytes)/minChunk)
		if err != nil {
			return err
		}
		var allocated int64
		for _, c := range chunks {
			if allocated += int64(c.value.length); c.value.length < shortest(c.key) {
				return corrupt("a chunk is too short")
			}
		}
		counted.Bytes += allocated + int64(len(n.Target))
		if allocated != n.allocated || counted.Bytes > fs.used.Bytes || item.key >= fs.next {
			return corrupt("an inode's size is wrong")
		}
	}
	for _, item := range inodes {
		count := names[item.key]
		delete(names, item.key)
		if n := item.value; n.IsDir() && count > 1 || !n.IsDir() && count != n.Names {
			return corrupt("a link count is wrong")
		}
		counted.Inodes += int64(max(count, 1))
	}
	if counted != fs.used || len(names) > 0 {
		return corrupt("the totals are wrong")
	}
	return nil
}

type item[K, V any] struct {
	key   K
	value V
}

type ascender[K, V any] interface {
	Ascend(from K, visit func(K, V) bool) error
}

// collectAll lists a tree, which must be in order and hold at most limit keys.
func collectAll[K uint64 | string, V any](t ascender[K, V], load func(*blob.Ref) error, limit int64) ([]item[K, V], error) {
	var items []item[K, V]
	var last K
	for {
		resumed, ordered := len(items) > 0, true
		err := t.Ascend(last, func(key K, value V) bool {
			if resumed && key == last {
				resumed = false
				return true
			}
			ordered = (len(items) == 0 || key > last) && int64(len(items)) < limit
			items, last = append(items, item[K, V]{key, value}), key
			return ordered
		})
		if !ordered {
			return nil, corrupt("a tree is out of order or too large")
		}
		missing, ok := errors.AsType[*blob.Missing](err)
		if !ok {
			return items, err
		}
		if err := load(missing.Ref); err != nil {
			return nil, err
		}
	}
}
