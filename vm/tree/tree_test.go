package tree_test

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"dormouse/proto/checkpoint"
	"dormouse/vm/blob"
	"dormouse/vm/tree"
)

type text struct{}

func (text) Encode(s string, _ *blob.Links) []byte         { return []byte(s) }
func (text) Decode(b []byte, _ blob.Links) (string, error) { return string(b), nil }

type stored struct {
	tree.Tree[uint64, string, text]
	t     *testing.T
	blobs blob.Memory
	loads int
}

func (s *stored) retry(f func() error) {
	for {
		err := f()
		missing, ok := errors.AsType[*blob.Missing](err)
		if !ok {
			require.NoError(s.t, err)
			return
		}
		s.loads++
		for _, ref := range append(missing.Ahead, missing.Ref) {
			_, err = blob.NewCache(&s.blobs, 1<<20).Load(s.t.Context(), ref)
			require.NoError(s.t, err)
		}
	}
}

func (s *stored) get(key uint64) (value string) {
	s.retry(func() (err error) {
		value, _, err = s.Get(key)
		return err
	})
	return value
}

// reload commits the tree, forgets it, and returns how many blobs that took.
func (s *stored) reload() int {
	var links blob.Links
	payload := blob.Marshal(s.Save(&links))
	batch := blob.Seal(blob.Draft(payload, links))
	for _, b := range batch.Blobs {
		require.NoError(s.t, s.blobs.Put(b))
	}
	body, err := blob.NewCache(&s.blobs, 0).Read(s.t.Context(), blob.Stored(batch.Root))
	require.NoError(s.t, err)
	if !s.Empty() {
		var root checkpoint.Node
		require.NoError(s.t, blob.Unmarshal(body.Payload, &root))
		require.NoError(s.t, s.Restore(&root, body.Links))
	}
	return len(batch.Blobs)
}

func TestBehavesAsAMap(t *testing.T) {
	random, model, s := rand.New(rand.NewPCG(1, 2)), map[uint64]string{}, &stored{t: t}
	for step := range 40_000 {
		key := random.Uint64N(5000)
		require.Equal(t, model[key], s.get(key))
		// It grows, shrinks to almost nothing, and grows again.
		if shrinking := step/10_000%2 == 1; shrinking || random.IntN(5) == 0 {
			s.Delete(key)
			delete(model, key)
		} else {
			model[key] = strconv.Itoa(step)
			s.Put(key, model[key])
		}
		if step%997 != 0 {
			continue
		}
		s.reload()
		var got []uint64
		s.retry(func() error {
			got = nil
			return s.Ascend(key, func(k uint64, _ string) bool { got = append(got, k); return true })
		})
		want := slices.DeleteFunc(slices.Sorted(maps.Keys(model)), func(k uint64) bool { return k < key })
		require.True(t, slices.Equal(want, got))
		s.reload()
	}
}

func TestCostFollowsWhatIsTouched(t *testing.T) {
	s := &stored{t: t}
	for key := range uint64(100_000) {
		s.Put(key, "old")
	}
	require.Less(t, s.reload(), 2200, "keys that arrive in order fill their nodes")
	require.Equal(t, "old", s.get(54_321))
	require.Equal(t, 2, s.loads)
	s.Put(54_321, "new")
	require.Equal(t, 3, s.reload())
	require.Equal(t, "new", s.get(54_321))
}

func TestRefusesAMalformedNode(t *testing.T) {
	for _, node := range []*checkpoint.Node{
		{},
		{Numbers: []uint64{1, 2}, Values: [][]byte{nil}},
		{Numbers: []uint64{1, 2}, Values: [][]byte{nil}, ChildLinks: []uint32{1}},
		{Numbers: []uint64{1}, ChildLinks: []uint32{7}},
	} {
		require.ErrorIs(t, new(tree.Tree[uint64, string, text]).Restore(node, blob.Links{blob.Stored(blob.Hash{})}), blob.ErrCorrupt)
	}
}

func TestALongWalkSeldomStartsAgain(t *testing.T) {
	const keys = 48 * 48 * 4
	s := &stored{t: t}
	for key := range uint64(keys) {
		s.Put(key, "")
	}
	nodes := s.reload()
	var seen int
	s.retry(func() error {
		seen = 0
		return s.Ascend(0, func(uint64, string) bool { seen++; return true })
	})
	require.Equal(t, keys, seen)
	require.Less(t, s.loads, nodes/10)
}
