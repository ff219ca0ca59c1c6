package vm_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dormouse/proto/api"
	"dormouse/proto/checkpoint"
	"dormouse/vm"
	"dormouse/vm/blob"
	"dormouse/vm/session"
	"dormouse/vm/vmtest"
)

// ran reports whether a request ran its command, and was not answered from a record.
func ran(t *testing.T, m *vm.Machine, request *api.ExecRequest) bool {
	t.Helper()
	_, err := session.Exec(t.Context(), m, request)
	require.NoError(t, err)
	removal, err := session.Exec(t.Context(), m, script("", "rm ran"))
	require.NoError(t, err)
	return removal.Exit.Code == 0
}

func TestAResultIsKeptForADay(t *testing.T) {
	t.Parallel()
	host, blobs, request := vmtest.Host(t), new(blob.Memory), script("id", "touch ran")
	m, err := host.Boot(vm.Config{ID: "vm", Epoch: 1})
	require.NoError(t, err)
	defer m.Close()
	require.True(t, ran(t, m, request))
	var file bytes.Buffer
	require.NoError(t, m.Export(t.Context(), &file))
	root, err := blob.Import(t.Context(), &file, blobs.Put)
	require.NoError(t, err)

	for age, forgotten := range map[time.Duration]bool{23 * time.Hour: false, 24 * time.Hour: true} {
		// A VM's clock never goes back, so it wakes at the time that its checkpoint says.
		later := forgeMachine(t, blobs, root, func(m *checkpoint.Machine) { m.Kernel.Time += int64(age) })
		m, err := host.Restore(t.Context(), vm.Config{ID: "vm", Epoch: 2, Blobs: blobs}, later)
		require.NoError(t, err)
		t.Cleanup(m.Close)
		require.True(t, ran(t, m, script("other", "touch ran")), "old results go when a new one comes")
		require.Equal(t, forgotten, ran(t, m, request), age)
	}
}

func TestTheOldestResultsMakeRoom(t *testing.T) {
	t.Parallel()
	m, err := vmtest.Host(t).Boot(vm.Config{ID: "vm", Epoch: 1}) // with no store, it keeps 32 MiB
	require.NoError(t, err)
	defer m.Close()
	large := func(id string) *api.ExecRequest { return script(id, "touch ran; head -c 11M /dev/zero") }
	require.True(t, ran(t, m, large("first")))
	require.True(t, ran(t, m, large("second")))
	require.False(t, ran(t, m, large("first")))
	require.True(t, ran(t, m, large("third")))
	require.False(t, ran(t, m, large("second")))
	require.True(t, ran(t, m, large("first")))
}
