package deploy_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestAFailingDiskFailsTheAcknowledgementAndRecovers(t *testing.T) {
	server, u := serve(t, t.TempDir())
	limitFiles := func(size uint64) {
		require.NoError(t, unix.Prlimit(server.Process().Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
	}
	u.create("vm")
	u.run("vm", "echo 1 >log; head -c 1 /dev/urandom; cat log")

	limitFiles(1)
	_, err := u.try("vm", "echo 2 >>log")
	require.ErrorContains(t, err, "disk I/O error")
	_, err = u.try("vm", "head -c 1000000 /dev/urandom >large")
	require.ErrorContains(t, err, "file too large")
	require.Positive(t, metrics(t, server)["dormouse_commit_failures_total"])
	server.Kill()
	require.NoError(t, server.Restart(t.Context()))
	require.Equal(t, "log\n1\n", u.run("vm", "ls; cat log"), "the last good checkpoint")

	limitFiles(1)
	_, err = u.try("vm", "echo 2 >>log")
	require.ErrorContains(t, err, "the store failed")
	limitFiles(unix.RLIM_INFINITY)
	u.run("vm", "echo 3 >>log")
	server.Kill()
	require.NoError(t, server.Restart(t.Context()))
	require.Equal(t, numbers(3), u.run("vm", "cat log"))
}
