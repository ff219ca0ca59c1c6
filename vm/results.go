package vm

import (
	"encoding/binary"
	"time"

	"dormouse/proto/checkpoint"
	"dormouse/vm/blob"
	"dormouse/vm/tree"
)

const (
	resultLifetime = 24 * time.Hour
	// A result counts for its output and resultOverhead, which bounds their number too.
	resultOverhead = 4 << 10
)

// resultBudget is how much of finished commands a VM keeps. Without a store it is all in memory.
func (m *Machine) resultBudget() int64 {
	if m.config.Store == nil {
		return 32 << 20
	}
	return 256 << 20
}

// results are finished commands, kept so that repeating a request ID does not
// repeat its effects. They live in trees, so waking and committing a VM cost the
// same however many there are.
type results struct {
	byID       tree.Tree[string, *result, resultCodec]
	byAge      tree.Tree[uint64, string, idCodec]
	lastSerial uint64
	size       int64
}

type result struct {
	saved       *checkpoint.Result
	links       blob.Links
	needsCommit bool // before anyone is told of it
}

// find returns a result, or nil.
func (rs *results) find(id string) (*result, error) {
	r, _, err := rs.byID.Get(id)
	return r, err
}

// makeRoom forgets the oldest results, and makes sure that add will succeed.
func (rs *results) makeRoom(id string, now, budget int64) error {
	for !rs.byAge.Empty() {
		var serial uint64
		var oldest string
		if err := rs.byAge.Ascend(0, func(s uint64, id string) bool { serial, oldest = s, id; return false }); err != nil {
			return err
		}
		r, found, err := rs.byID.Get(oldest)
		if err != nil {
			return err
		}
		if found {
			if rs.size <= budget && now-r.saved.Time < int64(resultLifetime) {
				break
			}
			rs.byID.Delete(oldest)
			rs.size -= r.saved.Size + resultOverhead
		}
		rs.byAge.Delete(serial)
	}
	if _, _, err := rs.byAge.Get(rs.lastSerial + 1); err != nil {
		return err
	}
	_, _, err := rs.byID.Get(id)
	return err
}

func (rs *results) add(id string, r *result) {
	rs.lastSerial++
	rs.byID.Put(id, r)
	rs.byAge.Put(rs.lastSerial, id)
	rs.size += r.saved.Size + resultOverhead
}

func (rs *results) save(links *blob.Links) *checkpoint.Results {
	return &checkpoint.Results{ById: rs.byID.Save(links), ByAge: rs.byAge.Save(links), LastSerial: rs.lastSerial, Size: rs.size}
}

func (rs *results) restore(saved *checkpoint.Results, links blob.Links) error {
	rs.lastSerial, rs.size = saved.GetLastSerial(), saved.GetSize()
	if err := rs.byID.Restore(saved.GetById(), links); err != nil {
		return err
	}
	return rs.byAge.Restore(saved.GetByAge(), links)
}

// resultCodec writes where a result's links start among its node's, how many
// there are, and then its message.
type resultCodec struct{}

func (resultCodec) Encode(r *result, links *blob.Links) []byte {
	data := binary.LittleEndian.AppendUint32(nil, uint32(len(*links)))
	data = binary.LittleEndian.AppendUint32(data, uint32(len(r.links)))
	*links = append(*links, r.links...)
	return append(data, blob.Marshal(r.saved)...)
}

func (resultCodec) Decode(data []byte, links blob.Links) (*result, error) {
	if len(data) < 8 {
		return nil, blob.ErrCorrupt
	}
	first, count := int64(binary.LittleEndian.Uint32(data)), int64(binary.LittleEndian.Uint32(data[4:]))
	if first+count > int64(len(links)) {
		return nil, blob.ErrCorrupt
	}
	r := &result{saved: new(checkpoint.Result), links: links[first : first+count]}
	return r, blob.Unmarshal(data[8:], r.saved)
}

type idCodec struct{}

func (idCodec) Encode(id string, _ *blob.Links) []byte           { return []byte(id) }
func (idCodec) Decode(data []byte, _ blob.Links) (string, error) { return string(data), nil }
