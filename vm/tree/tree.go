// Package tree is an ordered map that lives in blobs: a B+tree whose nodes load
// as they are touched, and are written again only when they have changed.
//
// A method that needs a node that is not in memory changes nothing and returns
// *blob.Missing. Nodes never leave memory and never merge, so once Get has
// succeeded for a key, Put and Delete of that key cannot fail. Callers rely on
// that to make changes of several steps atomic.
package tree

import (
	"errors"
	"slices"

	"dormouse/vm/blob"
)

// fanout keeps a leaf of inodes, with their small files inline, to tens of kilobytes.
const fanout = 48

// Key is what a tree can be ordered by.
type Key interface{ uint64 | string }

// A Codec writes and reads values. It has no state.
type Codec[V any] interface {
	Encode(v V, links *blob.Links) []byte
	Decode(data []byte, links blob.Links) (V, error)
}

// A Tree maps keys to values. Its zero value is empty.
type Tree[K Key, V any, C Codec[V]] struct {
	root *node[K, V, C]
}

// In an interior node, keys[i] is a lower bound for children[i], and keys[0] is
// not consulted. A node with no keys has not been loaded.
type node[K Key, V any, C Codec[V]] struct {
	keys     []K
	values   []V
	children []*node[K, V, C]
	ref      *blob.Ref // nil once changed
}

func (n *node[K, V, C]) childFor(key K) int {
	i, found := slices.BinarySearch(n.keys[1:], key)
	if found {
		i++
	}
	return i
}

// Empty reports whether the tree has no keys.
func (t *Tree[K, V, C]) Empty() bool { return t.root == nil }

// Get returns a key's value.
func (t *Tree[K, V, C]) Get(key K) (v V, found bool, err error) {
	for n := t.root; n != nil; n = n.children[n.childFor(key)] {
		if err := n.load(); err != nil {
			return v, false, err
		}
		if n.children == nil {
			i, found := slices.BinarySearch(n.keys, key)
			if found {
				v = n.values[i]
			}
			return v, found, nil
		}
	}
	return v, false, nil
}

// Put sets a key's value, or notes that it has changed in place. Get must have
// succeeded for the key.
func (t *Tree[K, V, C]) Put(key K, v V) {
	if t.root == nil {
		t.root = &node[K, V, C]{keys: []K{key}, values: []V{v}}
	} else if right := t.root.put(key, v); right != nil {
		t.root = &node[K, V, C]{keys: []K{t.root.keys[0], right.keys[0]}, children: []*node[K, V, C]{t.root, right}}
	}
}

// put returns the node's new right sibling if it had to split.
func (n *node[K, V, C]) put(key K, v V) *node[K, V, C] {
	n.ref = nil
	var at int
	if n.children == nil {
		var found bool
		if at, found = slices.BinarySearch(n.keys, key); found {
			n.values[at] = v
			return nil
		}
		n.keys, n.values = slices.Insert(n.keys, at, key), slices.Insert(n.values, at, v)
	} else {
		at = n.childFor(key) + 1
		right := n.children[at-1].put(key, v)
		if right == nil {
			return nil
		}
		n.keys, n.children = slices.Insert(n.keys, at, right.keys[0]), slices.Insert(n.children, at, right)
	}
	if len(n.keys) <= fanout {
		return nil
	}
	// Keys that arrive in order would otherwise leave every node half empty.
	if at != fanout {
		at = fanout / 2
	}
	right := &node[K, V, C]{keys: cut(&n.keys, at)}
	if n.children == nil {
		right.values = cut(&n.values, at)
	} else {
		right.children = cut(&n.children, at)
	}
	return right
}

func cut[T any](s *[]T, at int) []T {
	tail := slices.Clone((*s)[at:])
	*s = slices.Delete(*s, at, len(*s))
	return tail
}

// Delete removes a key. Get must have succeeded for it.
func (t *Tree[K, V, C]) Delete(key K) {
	if t.root != nil && t.root.delete(key) {
		t.root = nil
	}
}

// delete reports whether the node is left empty.
func (n *node[K, V, C]) delete(key K) bool {
	n.ref = nil
	if n.children == nil {
		if i, found := slices.BinarySearch(n.keys, key); found {
			n.keys, n.values = slices.Delete(n.keys, i, i+1), slices.Delete(n.values, i, i+1)
		}
	} else if i := n.childFor(key); n.children[i].delete(key) {
		n.keys, n.children = slices.Delete(n.keys, i, i+1), slices.Delete(n.children, i, i+1)
	}
	return len(n.keys) == 0
}

// Ascend calls visit for each key from the given one on, until it returns false.
// It may fail after some visits. visit must not change the tree.
func (t *Tree[K, V, C]) Ascend(from K, visit func(K, V) bool) error {
	if t.root == nil {
		return nil
	}
	_, err := t.root.ascend(from, visit)
	return err
}

// readAhead adds nodes to an error that asks for one. A long walk would otherwise start again for each.
func readAhead[K Key, V any, C Codec[V]](err error, nodes []*node[K, V, C]) {
	if missing, ok := errors.AsType[*blob.Missing](err); ok && missing.Ahead == nil {
		for _, n := range nodes {
			if n.keys == nil {
				missing.Ahead = append(missing.Ahead, n.ref)
			}
		}
	}
}

func (n *node[K, V, C]) ascend(from K, visit func(K, V) bool) (more bool, err error) {
	if err := n.load(); err != nil {
		return false, err
	}
	if n.children != nil {
		rest := n.children[n.childFor(from):]
		for i, child := range rest {
			if more, err := child.ascend(from, visit); !more {
				if i > 1 { // it has crossed a whole node, and will probably go on
					readAhead(err, rest[i+1:])
				}
				return false, err
			}
		}
		return true, nil
	}
	for i, _ := slices.BinarySearch(n.keys, from); i < len(n.keys); i++ {
		if !visit(n.keys[i], n.values[i]) {
			return false, nil
		}
	}
	return true, nil
}
