package kernel

import (
	"testing"

	"github.com/stretchr/testify/require"

	"dormouse/vm/fs"
)

func TestALargeProcessWritesMoreBetweenCommitsIfTheHostHasRoom(t *testing.T) {
	const mib = 1 << 20
	for _, c := range []struct{ memory, budget, want int64 }{{0, 1024, 32}, {64, 1024, 64}, {64, 64, 32}} {
		var asked bool
		k := newKernel(NewHost(nil, nil, 1, c.budget*mib), Config{Commit: func() { asked = true }}, 0)
		k.Files = fs.New(k.Now, fs.Usage{Bytes: 1 << 30, Inodes: 10})
		k.adjust(c.memory * mib)
		file, err := k.Files.CreateUnnamed(0o644)
		require.NoError(t, err)
		for data := make([]byte, mib); !asked; {
			_, err := file.Write(file.Size, data)
			require.NoError(t, err)
			require.NoError(t, k.Throttle(new(Waiter)))
		}
		require.Equal(t, c.want, file.Size/mib, c)
	}
}
