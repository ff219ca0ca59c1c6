package wasm

import (
	"cmp"
	"math/bits"
	"slices"
)

// A bitset is a set of locals.
type bitset []uint64

func (s bitset) add(i uint32)    { s[i/64] |= 1 << (i % 64) }
func (s bitset) remove(i uint32) { s[i/64] &^= 1 << (i % 64) }

// merge adds other to the set, and returns the size of other.
func (s bitset) merge(other bitset) (size int) {
	for i, word := range other {
		s[i] |= word
		size += bits.OnesCount64(word)
	}
	return size
}

func (s bitset) members() (list []uint32) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			list = append(list, uint32(i*64+bits.TrailingZeros64(word)))
		}
	}
	return list
}

// findLiveLocals works out what each site must save.
func (w *rewriter) findLiveLocals(b *body) {
	words := (len(b.locals) + 63) / 64
	w.spend(words * (len(b.labels) + len(b.sites)))
	slab := make(bitset, words*(len(b.labels)+len(b.sites)+1))
	newSet := func() (s bitset) {
		s, slab = slab[:words], slab[words:]
		return s
	}
	for i := range b.labels {
		b.labels[i].live = newSet()
	}
	atSite := make([]bitset, len(b.sites))
	for i := range atSite {
		atSite[i] = newSet()
	}
	for live, settled := newSet(), false; !settled; {
		var flow int
		settled, flow = w.propagate(b, live, atSite)
		if settled {
			w.spend(flow) // the engine's compiler will handle each value on each edge
		}
	}

	var always []uint32 // what a longjmp into this frame will need
	for i := range b.sites {
		b.sites[i].saved = atSite[i].members()
		w.spend(len(b.sites[i].saved))
	}
	for _, i := range b.setjmps {
		s := &b.sites[i]
		for _, local := range s.saved {
			s.shadows = append(s.shadows, b.newLocal(b.locals[local]))
		}
		always = append(always, s.shadows...)
	}
	if len(b.setjmps) > 0 {
		b.token = b.newLocal(i64)
		always = append(always, b.token)
		w.spend(len(always) * (len(b.sites) + len(b.labels)))
	}
	for i := range b.sites {
		if s := &b.sites[i]; !s.setjmp {
			s.saved = append(s.saved, always...)
			// Frames in type order share far fewer save and load functions.
			slices.SortStableFunc(s.saved, func(x, y uint32) int { return cmp.Compare(b.locals[y], b.locals[x]) })
		}
	}
	b.target = b.newLocal(i32)
}

// propagate makes one backward pass. It reports whether every loop's set stayed the same, and how
// many values flow along branches.
func (w *rewriter) propagate(b *body, live bitset, atSite []bitset) (settled bool, flow int) {
	settled = true
	sets := 0
	branchTo := func(id labelID) {
		flow += live.merge(b.labels[id].live)
		sets++
	}
	for _, n := range slices.Backward(b.nodes) {
		switch n.op {
		case opLocalGet:
			live.add(n.arg)
		case opLocalSet, opLocalTee:
			live.remove(n.arg)
		case opReturn, opUnreachable:
			clear(live)
		case opEnd:
			if l := &b.labels[n.arg]; l.op != opLoop {
				copy(l.live, live)
			}
		case opElse:
			copy(b.labels[n.arg+1].live, live)
			copy(live, b.labels[n.arg].live)
		case opIf:
			if b.labels[n.arg].hasElse {
				branchTo(n.arg + 1)
			} else {
				branchTo(n.arg)
			}
		case opLoop:
			l := &b.labels[n.arg]
			settled = settled && slices.Equal(l.live, live)
			copy(l.live, live)
			copy(atSite[l.firstSite-1], live)
		case opBr:
			clear(live)
			branchTo(n.arg)
		case opBrIf, nodeEntry:
			branchTo(n.arg)
		case opBrTable:
			clear(live)
			for _, id := range b.tables[n.arg] {
				branchTo(id)
			}
		case nodeSite:
			for _, result := range b.sites[n.arg].results {
				live.remove(result)
			}
			copy(atSite[n.arg], live)
		}
	}
	w.spend((len(b.nodes) + (sets+len(b.labels)+len(b.sites))*len(live)) / 8)
	return settled, flow
}
