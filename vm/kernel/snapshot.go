package kernel

import (
	"errors"
	"hash/maphash"
	"slices"

	"dormouse/proto/checkpoint"
	"dormouse/vm/blob"
	"dormouse/vm/engine"
	"dormouse/vm/wasm"
)

// A snapshot is a guest's memory and stack as blobs. It never changes.
type snapshot struct {
	ref   *blob.Ref
	pages []savedPage // nil until it has been restored
}

type savedPage struct {
	ref *blob.Ref // nil for zeros
	// WebAssembly has no dirty bits, so changes are found by hashing. This hash
	// is several times quicker than the blob's, and guests cannot learn its seed.
	fingerprint uint64
}

var (
	fingerprintSeed = maphash.MakeSeed()
	zeroFingerprint = maphash.Bytes(fingerprintSeed, make([]byte, wasm.PageSize))
)

// takeSnapshot copies the pages that differ from the previous snapshot, if any.
// It runs outside the lock, on the goroutine of the suspended guest.
func takeSnapshot(instance engine.Instance, previous *snapshot) *snapshot {
	stack := instance.Stack()
	s := &snapshot{pages: make([]savedPage, instance.Pages())}
	saved := &checkpoint.Memory{Stack: saveStack(&stack), PageLinks: make([]uint32, len(s.pages))}
	var links blob.Links
	page := make([]byte, wasm.PageSize)
	first := int(stack.Floor / wasm.PageSize)
	for i := first; i < len(s.pages); i++ {
		instance.Read(uint32(i)*wasm.PageSize, page)
		if i == first {
			clear(page[:stack.Floor%wasm.PageSize])
		}
		switch fingerprint := maphash.Bytes(fingerprintSeed, page); {
		case fingerprint == zeroFingerprint:
		case previous != nil && i < len(previous.pages) && previous.pages[i].fingerprint == fingerprint:
			s.pages[i] = previous.pages[i]
		default:
			s.pages[i] = savedPage{blob.Draft(slices.Clone(page), nil), fingerprint}
		}
		saved.PageLinks[i] = links.Add(s.pages[i].ref)
	}
	s.ref = blob.Draft(blob.Marshal(saved), links)
	return s
}

// restore fills a zeroed instance, and returns the snapshot with its pages known.
func (s *snapshot) restore(instance engine.Instance, fetch func(*blob.Ref) (*blob.Body, error)) (*snapshot, error) {
	body, err := fetch(s.ref)
	if err != nil {
		return nil, err
	}
	var saved checkpoint.Memory
	if err := blob.Unmarshal(body.Payload, &saved); err != nil {
		return nil, err
	}
	malformed := errors.New("its saved memory is malformed")
	if len(saved.PageLinks) != int(instance.Pages()) {
		return nil, malformed
	}
	restored := &snapshot{ref: s.ref, pages: make([]savedPage, len(saved.PageLinks))}
	for i, link := range saved.PageLinks {
		if link == 0 {
			continue
		}
		ref, err := body.Links.At(link)
		if err != nil {
			return nil, err
		}
		page, err := fetch(ref)
		if err != nil {
			return nil, err
		}
		if len(page.Payload) != wasm.PageSize {
			return nil, malformed
		}
		// Zeros that are written would take up memory.
		used := trimZeros(page.Payload)
		instance.Write(uint32(i*wasm.PageSize+used.from), page.Payload[used.from:used.to])
		restored.pages[i] = savedPage{ref, maphash.Bytes(fingerprintSeed, page.Payload)}
	}
	instance.SetStack(*restoreStack(saved.Stack))
	return restored, nil
}

// trimZeros finds the part of a page that lies between its outermost 4 KiB runs of zeros.
func trimZeros(page []byte) (used struct{ from, to int }) {
	var zeros [4 << 10]byte
	used.to = len(page)
	for used.from < used.to && [len(zeros)]byte(page[used.from:]) == zeros {
		used.from += len(zeros)
	}
	for used.from < used.to && [len(zeros)]byte(page[used.to-len(zeros):]) == zeros {
		used.to -= len(zeros)
	}
	return used
}

func saveStack(stack *engine.Stack) *checkpoint.Stack {
	if stack == nil {
		return nil
	}
	return &checkpoint.Stack{Words: stack.Words, Floor: stack.Floor}
}

func restoreStack(saved *checkpoint.Stack) *engine.Stack {
	return &engine.Stack{Words: saved.GetWords(), Floor: saved.GetFloor()}
}
