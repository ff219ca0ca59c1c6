package vm_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"dormouse/proto/api"
	"dormouse/proto/checkpoint"
	"dormouse/proto/machine"
	"dormouse/vm"
	"dormouse/vm/blob"
	"dormouse/vm/fs"
	"dormouse/vm/image"
	"dormouse/vm/session"
	"dormouse/vm/status"
	"dormouse/vm/vmtest"
)

// held stops itself with a signal that is blocked and pending, and its child then becomes a zombie.
const held = `#!/usr/bin/env -S --block-signal=USR1 bash
(until grep -q '^State:.T' /proc/$$/status; do sleep 0.01; done; exit 3) &
kill -USR1 $$
kill -STOP $$
wait $!
echo reaped $?
exec env --default-signal=USR1 echo the signal was lost
`

// busyVM returns a VM with one of everything that a checkpoint holds.
func busyVM(t testing.TB) (*vmtest.VM, *vmtest.Shell) {
	v := vmtest.New(t)
	s := v.Open()
	s.Type("x=42; f() { echo \"f$x\"; }; mkfifo gate; exec 7>ghost 8<ghost 9</proc/self/status; rm ghost; echo boo >&7\r")
	s.Expect("$ ")
	v.WriteFile("/tmp/held", 0o755, []byte(held))
	s.Type("/tmp/held\r")
	s.Expect("Stopped")
	s.Expect("$ ")
	v.Run("until ps -eo stat=,comm= | grep -q '^Z.*bash'; do sleep 0.01; done")
	s.Type("seq 100000 | { read -r <gate; tail -n 1 >last; } & timeout 1000 cat\r")
	s.ExpectProgram("timeout")
	s.Type("\x1a")
	s.Expect("Stopped")
	s.Expect("$ ")
	s.Type("f; cat <&")
	s.Expect("cat <&")
	return v, s
}

func requireCarriesOn(s *vmtest.Shell) {
	s.Type("8; echo >gate; wait %2; cat last; ps -eo stat= | grep -c Z; fg %1; fg\r")
	s.Expect("f42\r\nboo\r\n")
	s.Expect("100000\r\n1\r\n")
	s.Expect("reaped 3\r\nUser defined signal 1")
	s.ExpectProgram("timeout")
	s.Type("again\r")
	s.Expect("again\r\nagain\r\n")
}

func TestEverythingCarriesOnAfterARestart(t *testing.T) {
	t.Parallel()
	v, s := busyVM(t)
	v.Restart()
	requireCarriesOn(s)
	require.Empty(t, s.Resets())
}

func TestAForkCarriesOnByItself(t *testing.T) {
	t.Parallel()
	v, s := busyVM(t)
	fork := v.Fork()
	fork.Run("touch only-here")
	requireCarriesOn(fork.Attach(s.ID))
	require.Equal(t, "gate\n", v.Run("ls"))
	requireCarriesOn(s)
}

func TestAVMWithNoStoreCanBeExported(t *testing.T) {
	t.Parallel()
	host, blobs, root := vmtest.Host(t), new(blob.Memory), blob.Hash{}
	for round, want := range []string{"x\n", "x\nx\n", "x\nx\nx\n"} {
		m, err := host.Boot(vm.Config{ID: "first", Epoch: 1})
		if round > 0 {
			m, err = host.Restore(t.Context(), vm.Config{ID: want, Epoch: 1, Blobs: blobs}, root)
		}
		require.NoError(t, err)
		response, err := session.Exec(t.Context(), m, script("", "sleep 1000 &>/dev/null & echo x >>f; sync; cat f"))
		require.NoError(t, err)
		require.Equal(t, want, string(response.Stdout))
		var file bytes.Buffer
		require.NoError(t, m.Export(t.Context(), &file))
		m.Close()
		blobs = new(blob.Memory)
		root, err = blob.Import(t.Context(), &file, blobs.Put)
		require.NoError(t, err)
	}
}

func TestEveryCycleOfSleepKeepsItsFiles(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	for range 30 {
		v.Run("n=$(ls | wc -l); seq $((n*1000)) >$n")
		v.Restart()
	}
	require.Equal(t, "30\n435000\n", v.Run("ls | wc -l; cat * | wc -l"))
}

func TestWhatWasAcknowledgedSurvivesACrash(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	for name, change := range map[string]func(){
		"exec":   func() { v.Run("echo exec >f") },
		"upload": func() { v.WriteFile("f", 0o644, []byte("upload\n")) },
		"fsync":  func() { v.Open("bash", "-c", "echo fsync >f; sync f; echo synced").Expect("synced") },
	} {
		change()
		v.Crash()
		require.Equal(t, name+"\n", v.Run("cat f"))
	}
	call[*api.RemoveFileResponse](t, v, &api.RemoveFileRequest{Path: "f"})
	v.Crash()
	require.Empty(t, v.Run("ls"))
}

func TestClientsAreToldOfARollback(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	s, idle := v.Open(), v.Open()
	request := script("id", "cat")
	begin(t, v, request)
	s.Type("x=kept\r")
	s.Expect("$ ")
	_, err := v.Machine().Checkpoint(t.Context())
	require.NoError(t, err)
	v.Store.Fail(errors.New("nothing more gets through"))
	s.Type("x=lost; echo $x$x\r")
	s.Expect("lostlost")
	call[*machine.Done](t, v, &machine.WriteCommand{RequestId: "id", Input: &api.ExecInput{Sequence: 1, Data: []byte("lost")}})
	v.Crash()

	require.Equal(t, api.ResetReason_RESET_REASON_ROLLED_BACK, s.ExpectReset()[0].Reason)
	s.Type("echo $x$x\r")
	require.NotContains(t, s.Expect("keptkept"), "lost")
	idle.Type("echo $((1+2))rd\r")
	idle.Expect("3rd")
	require.Empty(t, idle.Resets(), "a client that saw nothing that was lost is not disturbed")

	requireRefused(t, v, &api.WriteShellRequest{ShellId: s.ID, Input: &api.ShellInput{Generation: 1}}, status.Aborted, "rolled back")
	for _, cursor := range []*api.ExecCursor{{Generation: 1, Stdout: 4}, {Generation: 1, InputSequence: 1}} {
		_, last, err := stream(v, &api.ExecStart{Command: request, Cursor: cursor})
		require.Equal(t, status.DataLoss, status.CodeOf(err))
		require.Nil(t, last, "a cut stream never looks like an exit")
	}
}

func TestASleepThatOnlySeemedToFailHidesNoRollback(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	s, cut := v.Open(), errors.New("the connection was cut")
	v.Store.LoseAnswers(cut)
	require.ErrorIs(t, v.Machine().Sleep(t.Context()), cut)
	v.Store.Fail(cut)
	v.Store.LoseAnswers(nil)
	s.Type("echo $((1+1))nd\r")
	s.Expect("2nd")
	v.Crash()
	require.Equal(t, api.ResetReason_RESET_REASON_ROLLED_BACK, s.ExpectReset()[0].Reason)
}

func TestAFailingStoreFailsTheAcknowledgementAndRecovers(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	v.Run("echo good >f")
	full := status.Errorf(status.ResourceExhausted, "the disk is full")
	v.Store.Fail(full)
	request := script("id", "seq 100000 >>f")
	_, err := session.Exec(v.Context(), v, request)
	require.ErrorIs(t, err, full)
	require.ErrorIs(t, v.Machine().Sleep(t.Context()), full)
	v.Open("bash", "-c", "sync f").Expect("No space left on device")

	v.Store.Fail(nil)
	require.Zero(t, v.Exec(request).Code)
	v.Crash()
	require.Equal(t, "100001\n", v.Run("wc -l <f"))
}

func TestAGuestsFsyncOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	v.Store.Fail(status.Errorf(status.Unavailable, "the database is down"))
	s := v.Open("bash", "-c", "echo kept >f; sync f; echo status $?")
	s.ExpectProgram("bash")
	for range 3 {
		_, err := session.Exec(v.Context(), v, script("", "until ps -eo comm | grep -qx sync; do sleep 0.01; done"))
		require.ErrorContains(t, err, "the database is down")
	}
	v.Store.Fail(nil)
	s.Expect("status 0")
	v.Crash()
	require.Equal(t, "kept\n", v.Run("cat f"))
}

// slowStore holds each commit until it is let through.
type slowStore struct {
	*vmtest.Store
	begun, allowed chan struct{}
}

func (s slowStore) Commit(ctx context.Context, c *vm.Checkpoint) error {
	s.begun <- struct{}{}
	<-s.allowed
	return cmp.Or(ctx.Err(), s.Store.Commit(ctx, c))
}

func TestACallerThatGivesUpDoesNotCutACommitShort(t *testing.T) {
	t.Parallel()
	store := slowStore{new(vmtest.Store), make(chan struct{}, 1), make(chan struct{})}
	m, err := vmtest.Host(t).Boot(vm.Config{ID: "id", Epoch: 1, Store: store})
	require.NoError(t, err)
	defer m.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-store.begun
		cancel()
	}()
	_, err = m.Checkpoint(ctx)
	require.ErrorIs(t, err, context.Canceled)
	close(store.allowed)
	_, err = m.Checkpoint(t.Context())
	require.NoError(t, err)
	require.Empty(t, store.begun, "the first commit went through")
}

// The commit that is held up also keeps any other from catching the command half done.
func TestACommandThatChangedNothingWaitsForNoCommit(t *testing.T) {
	t.Parallel()
	store := slowStore{new(vmtest.Store), make(chan struct{}, 1), make(chan struct{})}
	m, err := vmtest.Host(t).Boot(vm.Config{ID: "id", Epoch: 1, Store: store})
	require.NoError(t, err)
	defer close(store.allowed)
	defer m.Close()
	ctx, cancel := context.WithTimeout(t.Context(), vmtest.Patience)
	defer cancel()
	go func() { _, _ = m.Checkpoint(ctx) }() // it is given up
	<-store.begun
	response, err := session.Exec(ctx, m, script("", "echo hi | cat"))
	require.NoError(t, err)
	require.Equal(t, "hi\n", string(response.Stdout))
}

func TestAFencedMachineStops(t *testing.T) {
	t.Parallel()
	store := new(vmtest.Store)
	store.Fail(vm.ErrFenced)
	m, err := vmtest.Host(t).Boot(vm.Config{ID: "id", Epoch: 1, Store: store})
	require.NoError(t, err)
	_, err = session.Exec(t.Context(), m, script("", "touch f"))
	require.ErrorIs(t, err, vm.ErrStopped)
	<-m.Done()
	require.ErrorIs(t, m.Err(), vm.ErrFenced)
}

func commits(v *vmtest.VM) int {
	_, count := v.Store.Last()
	return count
}

func TestCommitsComeUnaskedAndOnlyAfterChanges(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	s := v.Open()
	require.Eventually(t, func() bool {
		last, _ := v.Store.Last()
		return last != nil && last.Usage.Shells == 1 && last.WakeAt.IsZero()
	}, vmtest.Patience, 10*time.Millisecond)
	quiet := commits(v)
	require.Never(t, func() bool { return commits(v) > quiet }, 2*time.Second, 100*time.Millisecond)

	s.Type("while :; do :; done\r")
	require.Eventually(t, func() bool { return commits(v) >= quiet+2 }, vmtest.Patience, 10*time.Millisecond)
	last, _ := v.Store.Last()
	require.WithinRange(t, last.WakeAt, time.Unix(1, 0), time.Now(), "a VM that computes is to be resumed at once")
	require.Zero(t, v.Machine().Status().IdleSince)
}

// awaitRest waits until every process is waiting for something.
func awaitRest(t *testing.T, v *vmtest.VM) {
	t.Helper()
	require.Eventually(t, func() bool { return !v.Machine().Status().IdleSince.IsZero() }, vmtest.Patience, time.Millisecond)
}

func TestASleepingVMKnowsWhenToWake(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	v.Open("sleep", "3600")
	awaitRest(t, v)
	m := v.Machine()
	v.Restart()
	require.WithinDuration(t, time.Now().Add(time.Hour), m.Status().WakeAt, vmtest.Patience)
}

func TestACommitCostsWhatChanged(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	v.WriteFile("large", 0o644, vmtest.Noise(20<<20))
	v.Run("mkdir d; cd d; seq 5000 | xargs touch")
	v.Open("bash", "-c", "x=$(head -c 4000000 /dev/urandom | base64); echo ready; read -r").Expect("ready")
	awaitRest(t, v) // or the pages that Bash touches on its way to read would count
	v.Restart()
	v.Run("echo x >d/2500; echo x | dd of=large bs=1 seek=10000000 conv=notrunc status=none")
	last, _ := v.Store.Last()
	size := 0
	for _, b := range last.Blobs {
		size += len(b.Data)
	}
	require.Less(t, size, 2*fs.ChunkSize)
}

func TestACorruptBlobIsAnIOError(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	contents := vmtest.Noise(10_000)
	v.WriteFile("f", 0o644, contents)
	v.Restart()
	hash := blob.Sum(nil, contents)
	require.NoError(t, v.Store.Put(blob.Blob{Hash: hash, Data: blob.New(nil, []byte("rot")).Data}))
	require.Equal(t, vmtest.Result{Stderr: "cat: f: Input/output error\n", Code: 1}, v.Try("cat f"))
	requireRefused(t, v, &machine.ReadFiles{Request: &api.ReadFileRequest{Path: "f"}}, status.DataLoss, "corrupt blob "+hash.String())
}

// imageWith returns a host whose image has only Bash, under some version, beside a file that says which.
func imageWith(t *testing.T, version string) (*vm.Host, *image.Image) {
	config, dir := vmtest.Config(t), t.TempDir()
	var bash []byte
	for _, pkg := range config.Image.Packages {
		if pkg.Name == "bash" {
			var err error
			_, bash, err = blob.Read(t.Context(), config.Image, pkg.Root.Listed("bin").Listed("bash").Blob().Hash())
			require.NoError(t, err)
		}
	}
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "pkg/bin"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "pkg/version"), []byte("release "+version), 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "pkg/bin/bash"), bash, 0o755))
	require.NoError(t, image.Pack(filepath.Join(dir, "image"), []image.Source{{Name: "bash", Version: version, Dir: filepath.Join(dir, "pkg")}}))
	var err error
	config.Image, err = image.Open(t.Context(), os.DirFS(filepath.Join(dir, "image")))
	require.NoError(t, err)
	return vm.NewHost(config), config.Image
}

func TestAProcessResumesUnderAnotherImage(t *testing.T) {
	t.Parallel()
	old, oldImage := imageWith(t, "0.1")
	v := vmtest.NewOn(t, old, vm.Config{})
	v.Store.UseImage(oldImage)
	s := v.Open()
	s.Type("x=from-before\r")
	s.Expect("$ ")
	v.Move(vmtest.Host(t))
	v.Store.UseImage(vmtest.Image(t))
	for range 2 {
		s.Type("echo $x $(cat /opt/dormouse/pkgs/bash/0.1/version) $(readlink /proc/$$/exe)\r")
		s.Expect("from-before release 0.1 /opt/dormouse/pkgs/bash/0.1/bin/bash")
		v.Restart()
	}
	s.Type("exit\r")
	s.Wait()
	v.Run("touch f")
	require.Equal(t, 1, v.Try("test -e /opt/dormouse/pkgs/bash/0.1").Code, "the package goes with its last process")
}

// forge returns a root with other contents and the same references.
func forge(t testing.TB, blobs *blob.Memory, root blob.Hash, change func([]byte) []byte) blob.Hash {
	refs, payload, err := blob.Read(t.Context(), blobs, root)
	require.NoError(t, err)
	forged := blob.New(refs, change(payload))
	require.NoError(t, blobs.Put(forged))
	return forged.Hash
}

// forgeMachine is forge with a change to the root's message.
func forgeMachine(t testing.TB, blobs *blob.Memory, root blob.Hash, change func(*checkpoint.Machine)) blob.Hash {
	return forge(t, blobs, root, func(payload []byte) []byte {
		var m checkpoint.Machine
		require.NoError(t, blob.Unmarshal(payload, &m))
		change(&m)
		return blob.Marshal(&m)
	})
}

func TestAForgedOrNewerCheckpointIsRefusedByName(t *testing.T) {
	t.Parallel()
	v, _ := busyVM(t)
	root, err := v.Machine().Checkpoint(t.Context())
	require.NoError(t, err)
	for cause, change := range map[string]func(*checkpoint.Machine){
		"format version 2":          func(m *checkpoint.Machine) { m.Version++ },
		"guest ABI 2":               func(m *checkpoint.Machine) { m.Kernel.AbiVersion++ },
		"totals are wrong":          func(m *checkpoint.Machine) { m.Kernel.Filesystem.InodeCount++ },
		"size is wrong":             func(m *checkpoint.Machine) { m.Kernel.Filesystem.ByteCount = 10 },
		"limit file_bytes":          func(m *checkpoint.Machine) { m.Kernel.Filesystem.ByteCount = 1 << 40 },
		"their own ancestors":       func(m *checkpoint.Machine) { m.Kernel.Processes[0].Parent = m.Kernel.Processes[1].Pid },
		"refers to nothing":         func(m *checkpoint.Machine) { m.Shells[0].Terminal = 9 },
		"descriptor is beyond":      func(m *checkpoint.Machine) { m.Kernel.Processes[0].Descriptors[0].Number = 1 << 30 },
		"has no reference":          func(m *checkpoint.Machine) { m.Kernel.Processes[0].Space.MemoryLink = 9999 },
		"a signal is unknown":       func(m *checkpoint.Machine) { m.Kernel.Processes[0].Signals.Actions[0].Signal = 65 },
		"a vfork parent is missing": func(m *checkpoint.Machine) { m.Kernel.Processes[0].VforkParent = 1 },
	} {
		_, err := vmtest.Host(t).Verify(t.Context(), v.Store, forgeMachine(t, &v.Store.Memory, root, change), nil)
		require.ErrorContains(t, err, cause)
	}
}

// FuzzCheckpoint changes bytes of a real root. Whatever is accepted must run,
// answer and be saved again without a panic, and give its memory back.
func FuzzCheckpoint(f *testing.F) {
	v, _ := busyVM(f)
	root, err := v.Machine().Checkpoint(f.Context())
	require.NoError(f, err)
	host := vmtest.NewHost(f, 0)
	for seed := range 40 {
		f.Add(vmtest.Noise(3 * 40)[3*seed:][:3])
	}
	f.Fuzz(func(t *testing.T, edits []byte) {
		forged := forge(t, &v.Store.Memory, root, func(payload []byte) []byte {
			payload = bytes.Clone(payload)
			for ; len(edits) >= 3; edits = edits[3:] {
				payload[(int(edits[0])<<8|int(edits[1]))%len(payload)] = edits[2]
			}
			return payload
		})
		if _, err := host.Verify(t.Context(), v.Store, forged, nil); err != nil {
			require.Contains(t, []status.Code{status.InvalidArgument, status.ResourceExhausted}, status.CodeOf(err), "%v", err)
			require.NotContains(t, err.Error(), "panic")
			return
		}
		m, err := host.Restore(t.Context(), vm.Config{ID: "copy", Epoch: 1, Blobs: v.Store}, forged)
		require.NoError(t, err)
		for _, s := range call[*api.ListShellsResponse](t, m, new(api.ListShellsRequest)).Shells {
			call[*api.WriteShellResponse](t, m, &api.WriteShellRequest{ShellId: s.Id, Input: &api.ShellInput{Data: []byte("8; echo >gate; fg\r")}})
		}
		_, _ = session.Exec(t.Context(), m, &api.ExecRequest{Argv: []string{"ls", "-lR", "/workspace", "/proc", "/home"}}) // the forgery may have broken it
		require.NoError(t, m.Export(t.Context(), new(bytes.Buffer)))
		m.Close()
		require.NoError(t, m.Err())
		require.Zero(t, host.Memory())
	})
}
