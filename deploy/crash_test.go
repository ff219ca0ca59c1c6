package deploy_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"dormouse/actors/actorstest"
	"dormouse/proto/api"
)

var crashRounds = flag.Int("crash-rounds", 4, "how many faults each crash test causes")

// A writer makes one kind of change after another, and remembers which were acknowledged.
type writer struct {
	write  func(u *user, i int) error
	verify func(u *user, acknowledged []int)

	acknowledged []int
	progress     atomic.Int64
}

func writers() map[string]*writer {
	// holdsFiles checks for a file for each change, which holds its own name.
	holdsFiles := func(vm string) func(*user, []int) {
		return func(u *user, acknowledged []int) {
			files := "\n" + u.run(vm, `for f in *; do read -r n <$f; echo "$f=$n"; done`)
			for _, i := range acknowledged {
				require.True(u.t, strings.Contains(files, fmt.Sprintf("\n%d=%[1]d\n", i)), "%s lost %d", vm, i)
			}
		}
	}
	return map[string]*writer{
		// The client repeats a request ID until it has an answer, so each line must be there exactly once.
		"exec": {
			write: func(u *user, i int) error {
				_, err := u.try("exec", fmt.Sprintf("echo %d >>a; echo %[1]d | cat >>b", i))
				return err
			},
			verify: func(u *user, acknowledged []int) {
				require.Equal(u.t, strings.Repeat(numbers(len(acknowledged)), 2), u.run("exec", "cat a b"))
			},
		},
		"upload": {write: upload, verify: holdsFiles("upload")},
		"fsync":  {write: fsync, verify: holdsFiles("fsync")},
		"vms": {
			write: func(u *user, i int) error {
				for _, name := range []string{"kept", "deleted"} {
					if _, err := u.ForkVM(u.ctx, &api.ForkVMRequest{Vm: "vms", Name: fmt.Sprint(name, i)}); err != nil {
						return err
					}
				}
				if _, err := u.CreateVM(u.ctx, &api.CreateVMRequest{Name: fmt.Sprint("created", i)}); err != nil {
					return err
				}
				_, err := u.DeleteVM(u.ctx, &api.DeleteVMRequest{Vm: fmt.Sprint("deleted", i)})
				return err
			},
			verify: func(u *user, acknowledged []int) {
				for _, i := range acknowledged {
					u.get(fmt.Sprint("created", i))
					u.get(fmt.Sprint("kept", i))
					_, err := u.GetVM(u.ctx, &api.GetVMRequest{Vm: fmt.Sprint("deleted", i)})
					require.Equal(u.t, codes.NotFound, status.Code(err))
				}
			},
		},
	}
}

// upload writes a file, which every eighth time is large enough for a pack.
func upload(u *user, i int) error {
	data := make([]byte, 100+max(0, i%8-6)*200_000)
	_, _ = rand.NewChaCha8([32]byte{byte(i), byte(i >> 8)}).Read(data)
	copy(data, fmt.Sprintln(i))
	stream, err := u.WriteFile(u.ctx)
	if err != nil {
		return err
	}
	_ = stream.Send(&api.WriteFileRequest{Vm: "upload", File: &api.FileInfo{Path: fmt.Sprint(i)}, Data: data}) // receiving says why
	_, err = stream.CloseAndRecv()
	return err
}

// fsync takes a guest's word for it, while the command is still running and so has committed nothing by ending.
func fsync(u *user, i int) error {
	ctx, cancel := context.WithCancel(u.ctx)
	defer cancel()
	stream, err := u.ExecStream(ctx)
	if err != nil {
		return err
	}
	start := &api.ExecStart{Command: actorstest.Bash("fsync", fmt.Sprintf("echo %d >%[1]d; sync %[1]d && echo synced; sleep 1", i))}
	_ = stream.Send(&api.ExecStreamRequest{Message: &api.ExecStreamRequest_Start{Start: start}}) // receiving says why
	for {
		if next, err := stream.Recv(); err != nil || len(next.GetStdout()) > 0 {
			return err
		}
	}
}

func TestACrashLosesNothingAcknowledged(t *testing.T) {
	server, u := serve(t, t.TempDir())
	writeThrough(t, u, func(int) {
		server.Kill()
		require.NoError(t, server.Restart(t.Context()))
	})
}

func TestAClusterUnderFaultsLosesNothingAcknowledged(t *testing.T) {
	stack, u := cluster(t, "--lease", "1s")
	writeThrough(t, u, func(round int) {
		node := stack.Nodes[round%len(stack.Nodes)]
		switch round % 4 {
		case 0:
			node.Kill()
			require.NoError(t, node.Restart(t.Context()))
		case 1:
			require.NoError(t, node.Process().Signal(syscall.SIGSTOP))
			time.Sleep(time.Duration(500+round*317%1500) * time.Millisecond) // about as long as its lease, either way
			require.NoError(t, node.Process().Signal(syscall.SIGCONT))
		case 2:
			require.NoError(t, errors.Join(stack.Postgres.Stop(), stack.Postgres.Start()))
		case 3:
			require.NoError(t, node.Restart(t.Context()))
		}
	})
}

// writeThrough causes faults under concurrent writers, and then looks for all that they were told was done.
func writeThrough(t *testing.T, u *user, fault func(round int)) {
	all := writers()
	for name := range all {
		u.create(name)
	}
	// Whatever moment this VM comes back as, its files, its pipe and its processes must agree.
	u.run("exec", "{ while :; do echo $((++i)); sleep 0.002; done | cat >counted; } &>/dev/null &")

	var stop atomic.Bool
	defer stop.Store(true)
	group, failed := errgroup.WithContext(u.ctx)
	for name, w := range all {
		group.Go(func() error {
			for i := 1; !stop.Load(); i++ {
				if err := w.write(u, i); err == nil {
					w.acknowledged = append(w.acknowledged, i)
					w.progress.Add(1)
				} else if status.Code(err) != codes.Unavailable {
					return fmt.Errorf("%s %d: %w", name, i, err)
				}
				time.Sleep(2 * time.Millisecond)
			}
			return nil
		})
	}
	random := rand.New(rand.NewPCG(1, 2))
	for round := 0; round < *crashRounds && failed.Err() == nil; round++ {
		for name, w := range all {
			before := w.progress.Load()
			eventually(t, name+" makes progress", func() bool { return w.progress.Load() > before+1 || failed.Err() != nil })
		}
		time.Sleep(time.Duration(random.IntN(100_000)) * time.Microsecond) // so that the fault falls anywhere
		fault(round)
	}
	stop.Store(true)
	require.NoError(t, group.Wait())

	for name, w := range all {
		t.Logf("%s: %d acknowledged", name, len(w.acknowledged))
		w.verify(u, w.acknowledged)
		require.NoError(t, u.Export(u.ctx, name, io.Discard), "every blob of %s is sound", name)
	}
	requireNumbers(t, u.run("exec", "n=$(wc -l <counted); until (($(wc -l <counted) > n)); do sleep 0.01; done; head -$((n+1)) counted"))
}
