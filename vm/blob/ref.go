package blob

import (
	"fmt"
	"sync/atomic"

	"github.com/sourcegraph/conc/iter"
)

// A Ref stands for a blob that may not have been hashed yet, or not loaded.
//
// It starts as a draft, which costs nothing to make under a VM's lock. Seal
// hashes drafts outside that lock, and once a commit has succeeded they are
// stored and their bodies can leave memory. Whatever a failed commit leaves
// unstored, the next Seal finds again.
type Ref struct {
	hash   Hash
	stored atomic.Bool
	loaded atomic.Bool // a Cache has loaded it before
	cached bool        // its body is worth keeping after it is stored
	body   atomic.Pointer[Body]
}

// A Body is a blob's parts. It never changes.
type Body struct {
	Payload []byte
	Links   Links
}

// Draft returns a Ref whose body is dropped once it is stored.
func Draft(payload []byte, links Links) *Ref {
	r := new(Ref)
	r.body.Store(&Body{payload, links})
	return r
}

// CachedDraft returns a Ref whose body stays, once stored, until a Cache evicts it.
func CachedDraft(payload []byte) *Ref {
	r := Draft(payload, nil)
	r.cached = true
	return r
}

// Stored returns a Ref for a blob that a Source holds.
func Stored(h Hash) *Ref {
	r := &Ref{hash: h}
	r.stored.Store(true)
	return r
}

// Hash is valid once the Ref is stored or sealed.
func (r *Ref) Hash() Hash { return r.hash }

// Body returns the blob's parts, or *Missing.
func (r *Ref) Body() (*Body, error) {
	if b := r.body.Load(); b != nil {
		return b, nil
	}
	return nil, &Missing{Ref: r}
}

// InMemory reports whether Body would succeed just now.
func (r *Ref) InMemory() bool { return r.body.Load() != nil }

// Forget drops a stored blob's body, for a holder that has decoded it.
func (r *Ref) Forget() {
	if r.stored.Load() {
		r.body.Store(nil)
	}
}

// Missing is the error of an operation that needs a blob that is not in memory.
// The operation has changed nothing: load the blob and try it again.
type Missing struct {
	Ref *Ref
	// Ahead are others that will probably be wanted next.
	Ahead []*Ref
}

func (m *Missing) Error() string { return fmt.Sprintf("blob %v is not loaded", m.Ref.hash) }

// Links are a blob's references. Its payload names them by position, from 1,
// so that 0 can mean none.
type Links []*Ref

// Add appends a reference and returns its position.
func (l *Links) Add(r *Ref) uint32 {
	if r == nil {
		return 0
	}
	*l = append(*l, r)
	return uint32(len(*l))
}

// At returns the reference at a position.
func (l Links) At(position uint32) (*Ref, error) {
	if position == 0 || int64(position) > int64(len(l)) {
		return nil, fmt.Errorf("%w: it has no reference %d", ErrCorrupt, position)
	}
	return l[position-1], nil
}

// A Batch is everything under a root that is not stored yet.
type Batch struct {
	Root  Hash
	Blobs []Blob // children first, each once
	refs  []*Ref
}

// Seal hashes and compresses the drafts under root. Two Seals that share drafts
// must not run at once.
func Seal(root *Ref) *Batch {
	var leaves, parents []*Ref
	seen := map[*Ref]bool{}
	var find func(*Ref)
	find = func(r *Ref) {
		if r.stored.Load() || seen[r] {
			return
		}
		seen[r] = true
		links := r.body.Load().Links
		for _, link := range links {
			find(link)
		}
		if len(links) == 0 {
			leaves = append(leaves, r)
		} else {
			parents = append(parents, r)
		}
	}
	find(root)

	batch := &Batch{refs: append(leaves, parents...)}
	blobs := make([]Blob, len(batch.refs))
	// Unlike a goroutine of our own, this hands a panic to the caller, whose VM alone it ends.
	iter.ForEachIdx(leaves, func(i int, r **Ref) { blobs[i] = (*r).seal() })
	for i, r := range parents {
		blobs[len(leaves)+i] = r.seal()
	}

	listed := make(map[Hash]bool, len(blobs))
	for _, b := range blobs {
		if !listed[b.Hash] {
			listed[b.Hash] = true
			batch.Blobs = append(batch.Blobs, b)
		}
	}
	batch.Root = root.hash
	return batch
}

func (r *Ref) seal() Blob {
	body := r.body.Load()
	refs := make([]Hash, len(body.Links))
	for i, link := range body.Links {
		refs[i] = link.hash
	}
	b := New(refs, body.Payload)
	r.hash = b.Hash
	return b
}
