package kernel

import (
	"slices"
	"sync"

	"dormouse/proto/checkpoint"
	"dormouse/vm/blob"
)

const (
	logChunk = 32 << 10
	// maxTail is the most that a saved log keeps inline, to spare the store a tiny blob.
	maxTail = 1 << 10
)

// A Log is a queue of bytes that are addressed by their offset from the first
// ever appended. Pipes and terminals are made of them. Its zero value is empty.
type Log struct {
	start, end uint64
	// The first chunk begins at base. All but the last hold logChunk bytes.
	base   uint64
	chunks []logPart
}

// Bytes are never overwritten, so a blob can share them with the log.
type logPart struct {
	data   []byte
	ref    *blob.Ref // of data, while that is unchanged
	shared bool      // a blob has had it, so it cannot be reused
}

var logBuffers = sync.Pool{New: func() any { return new([logChunk]byte) }}

// Start returns the offset of the first byte that is kept.
func (l *Log) Start() uint64 { return l.start }

// End returns the offset after the last byte.
func (l *Log) End() uint64 { return l.end }

// Len returns how many bytes are kept.
func (l *Log) Len() int64 { return int64(l.end - l.start) }

// extend appends up to n bytes, at least one, and returns them to be filled.
func (l *Log) extend(n int64) []byte {
	if len(l.chunks) == 0 || len(l.chunks[len(l.chunks)-1].data) == logChunk {
		var part logPart
		// Most logs stay tiny, and there are thousands of them.
		if l.end+uint64(n) > logChunk/2 {
			part.data = logBuffers.Get().(*[logChunk]byte)[:0]
		}
		l.chunks = append(l.chunks, part)
	}
	last := &l.chunks[len(l.chunks)-1]
	used := len(last.data)
	room := int(min(n, int64(logChunk-used)))
	last.data, last.ref = slices.Grow(last.data, room)[:used+room], nil
	l.end += uint64(room)
	return last.data[used:]
}

// Append adds bytes.
func (l *Log) Append(b []byte) {
	for len(b) > 0 {
		b = b[copy(l.extend(int64(len(b))), b):]
	}
}

// fill moves up to n bytes from a span.
func (l *Log) fill(src *span, n int64) {
	for n = min(n, src.left); n > 0; {
		n -= int64(src.take(l.extend(n)))
	}
}

// view returns some bytes from a kept offset on, and none only at the end.
func (l *Log) view(offset uint64) []byte {
	if offset >= l.end {
		return nil
	}
	offset -= l.base
	return l.chunks[offset/logChunk].data[offset%logChunk:]
}

// Copy returns up to limit bytes from a kept offset on.
func (l *Log) Copy(offset uint64, limit int64) []byte {
	if offset >= l.end || limit <= 0 {
		return nil
	}
	b := make([]byte, min(uint64(limit), l.end-offset))
	for done := 0; done < len(b); {
		done += copy(b[done:], l.view(offset+uint64(done)))
	}
	return b
}

// drain moves bytes from the start of the log into a span.
func (l *Log) drain(dst *span) {
	for dst.left > 0 && l.Len() > 0 {
		l.Trim(l.start + uint64(dst.give(l.view(l.start))))
	}
}

// Trim forgets the bytes before an offset.
func (l *Log) Trim(offset uint64) {
	l.start = min(max(l.start, offset), l.end)
	spent := int((l.start - l.base) / logChunk)
	l.base += uint64(spent) * logChunk
	if l.start == l.end {
		spent, l.base = len(l.chunks), l.end
	}
	for _, part := range l.chunks[:spent] {
		if !part.shared && cap(part.data) == logChunk {
			logBuffers.Put((*[logChunk]byte)(part.data[:logChunk]))
		}
	}
	l.chunks = slices.Delete(l.chunks, 0, spent)
}

// Save drafts the chunks that have changed.
func (l *Log) Save(links *blob.Links) *checkpoint.Log {
	if l.Len() <= maxTail {
		// The chunks' blobs may be collected once no checkpoint refers to them.
		for i := range l.chunks {
			l.chunks[i].ref = nil
		}
		return &checkpoint.Log{Start: l.start, Tail: l.Copy(l.start, maxTail)}
	}
	saved := &checkpoint.Log{Start: l.base, Trimmed: uint32(l.start - l.base)}
	for i := range l.chunks {
		part := &l.chunks[i]
		if len(part.data) <= maxTail {
			saved.Tail = slices.Clone(part.data)
			break
		}
		if part.ref == nil {
			part.ref, part.shared = blob.Draft(slices.Clip(part.data), nil), true
		}
		saved.ChunkLinks = append(saved.ChunkLinks, links.Add(part.ref))
	}
	return saved
}

// A SavedLog is a log that is finished, and loads only as it is read.
type SavedLog struct {
	Saved *checkpoint.Log
	Links blob.Links
}

// Start returns the offset of the first byte that is kept.
func (s SavedLog) Start() uint64 { return s.Saved.GetStart() + uint64(s.Saved.GetTrimmed()) }

// View returns some bytes from a kept offset on, and none only at the end.
func (s SavedLog) View(offset uint64) ([]byte, error) {
	offset -= s.Saved.GetStart()
	chunks := s.Saved.GetChunkLinks()
	if len(chunks) > 0 {
		// Only the last chunk can be short, and then there is no tail.
		index := min(offset/logChunk, uint64(len(chunks)-1))
		ref, err := s.Links.At(chunks[index])
		if err != nil {
			return nil, err
		}
		body, err := ref.Body()
		if err != nil {
			return nil, err
		}
		if offset -= index * logChunk; offset < uint64(len(body.Payload)) {
			return body.Payload[offset:], nil
		}
		offset -= uint64(len(body.Payload))
	}
	tail := s.Saved.GetTail()
	return tail[min(offset, uint64(len(tail))):], nil
}

// restoreLog loads a log of at most limit bytes.
func restoreLog(saved *checkpoint.Log, limit int64, body func(link uint32) (*blob.Ref, []byte, error)) (Log, error) {
	l := Log{start: saved.GetStart(), end: saved.GetStart(), base: saved.GetStart()}
	if int64(len(saved.GetChunkLinks())-2)*logChunk+int64(len(saved.GetTail())) > limit || l.start > 1<<62 {
		return l, blob.ErrCorrupt
	}
	for _, link := range saved.GetChunkLinks() {
		ref, data, err := body(link)
		if err != nil {
			return l, err
		}
		if len(data) == 0 || len(data) > logChunk || (l.end-l.base)%logChunk != 0 {
			return l, blob.ErrCorrupt
		}
		l.chunks = append(l.chunks, logPart{slices.Clip(data), ref, true})
		l.end += uint64(len(data))
	}
	l.Append(saved.GetTail())
	l.Trim(l.start + uint64(saved.GetTrimmed()))
	return l, nil
}
