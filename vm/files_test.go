package vm_test

import (
	"bytes"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	"dormouse/proto/api"
	"dormouse/proto/machine"
	"dormouse/vm"
	"dormouse/vm/fs"
	"dormouse/vm/session"
	"dormouse/vm/status"
	"dormouse/vm/vmtest"
)

func download(t *testing.T, v *vmtest.VM, path string, recursive bool) (parts []*api.ReadFileResponse) {
	t.Helper()
	require.NoError(t, session.ReadFile(v.Context(), v, &api.ReadFileRequest{Path: path, Recursive: recursive},
		vmtest.Sink[api.ReadFileResponse](func(part *api.ReadFileResponse) error {
			parts = append(parts, part)
			return nil
		})))
	return parts
}

func upload(v *vmtest.VM, parts ...*api.WriteFileRequest) (*api.WriteFileResponse, error) {
	return session.WriteFile(v.Context(), v, parts[0], vmtest.Messages(parts[1:]...))
}

func TestATreeIsCopiedWithItsModesLinksAndTimes(t *testing.T) {
	t.Parallel()
	from, to := vmtest.New(t), vmtest.New(t)
	from.WriteFile("tree/deep/er/large", 0o640, vmtest.Noise(3<<20+5))
	from.Run(`cd tree; mkdir many locked; (cd many; seq 3000 | xargs touch); echo x >$'caf\xe9 \n*'; echo '#!/bin/sh' >locked/run
		ln locked/run hard; ln -s ../nowhere soft; chmod 4751 hard; chmod 555 locked; touch -d 2001-02-03 deep; truncate -s 200000 sparse`)
	from.Restart()

	var parts []*api.WriteFileRequest
	for _, part := range download(t, from, "tree", true) {
		if part.File != nil {
			if part.File.Path = "tree/" + part.File.Path; part.File.Kind == api.FileKind_FILE_KIND_HARD_LINK {
				part.File.Target = "tree/" + part.File.Target
			}
		}
		parts = append(parts, &api.WriteFileRequest{File: part.File, Data: part.Data})
	}
	const describe = `find tree -printf '%p %y %m %n %s %T@ %l\n' -type f -exec cksum {} +`
	for range 2 { // the second time it replaces everything
		written, err := upload(to, parts...)
		require.NoError(t, err)
		require.EqualValues(t, 3011, written.Files)
		to.Crash()
		require.Equal(t, from.Run(describe), to.Run(describe))
	}
	require.Equal(t, from.Machine().Status().Usage.FileBytes+3*fs.ChunkSize+4096, to.Fork().Machine().Status().Usage.FileBytes)
}

func TestWritingKeepsAModeAndFollowsALink(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	v.Run("echo old >real; chmod 700 real; ln -s real link")
	_, err := upload(v, &api.WriteFileRequest{File: &api.FileInfo{Path: "link"}, Data: []byte("ne")}, &api.WriteFileRequest{Data: []byte("w\n")},
		&api.WriteFileRequest{File: &api.FileInfo{Path: "/tmp/a/b", ModifyTime: timestamppb.New(time.Unix(1000, 0))}})
	require.NoError(t, err)
	require.Equal(t, "new\n700\n644 1000\n", v.Run("cat real; stat -c %a real; stat -c '%a %Y' /tmp/a/b"))
	require.Equal(t, "new\n", string(download(t, v, "link", false)[0].Data))
}

type cut struct{}

func (cut) Recv() (*api.WriteFileRequest, error) { return nil, errors.New("the connection was lost") }

func TestACutUploadLeavesTheOldFile(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	v.Run("echo old >f")
	before := v.Machine().Status().Usage
	first := &api.WriteFileRequest{File: &api.FileInfo{Path: "f"}, Data: vmtest.Noise(3 << 20)}
	_, err := session.WriteFile(v.Context(), v, first, cut{})
	require.ErrorContains(t, err, "the connection was lost")

	batch := &machine.WriteFiles{TransferId: "id", Parts: []*api.WriteFileRequest{first}}
	call[*machine.Done](t, v, batch)
	call[*machine.Done](t, v, batch)
	require.Equal(t, before.FileBytes+3<<20, v.Machine().Status().Usage.FileBytes, "a repeated batch is written once")
	v.Restart()
	requireRefused(t, v, &machine.WriteFiles{TransferId: "id", Sequence: 1, Last: true}, status.Unavailable, "start it again")
	require.Equal(t, "old\n", v.Run("cat f"))
	require.Equal(t, before.FileBytes, v.Machine().Status().Usage.FileBytes)
}

func TestFilesCanBeLargerThanTheMemoryTheyGet(t *testing.T) {
	t.Parallel()
	host := vmtest.NewHost(t, 0)
	v := vmtest.NewOn(t, host, vm.Config{})
	require.Equal(t, "400000000\n", v.Run("head -c 400000000 /dev/zero >big; cat big | wc -c"))
	require.Less(t, host.Memory(), int64(140<<20))
}

func TestAFileThatIsRemovedIsStillDownloadedWhole(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	want := vmtest.Noise(5 << 20)
	v.WriteFile("f", 0o644, want)
	v.Restart()
	var got []byte
	require.NoError(t, session.ReadFile(v.Context(), v, &api.ReadFileRequest{Path: "f"}, vmtest.Sink[api.ReadFileResponse](func(part *api.ReadFileResponse) error {
		v.Run("rm -f f")
		got = append(got, part.Data...)
		return nil
	})))
	require.True(t, bytes.Equal(want, got))
	require.Less(t, v.Machine().Status().Usage.FileBytes, int64(4096))
}

func TestScatteredBytesCountAsBlocksAndCanBeImported(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	v.Run("for i in {1..100}; do printf x | dd of=f bs=64k seek=$i conv=notrunc status=none; done; truncate -s -65536 f; truncate -s +9 f")
	require.Equal(t, "792\n99\n", v.Fork().Run("stat -c %b f; tr -d '\\0' <f | wc -c"))
}

func TestListingIsPaged(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	v.Run("seq -w 250 | xargs touch")
	v.Restart()
	var names []string
	for request := (&api.ListFilesRequest{PageSize: 50}); ; {
		page := call[*api.ListFilesResponse](t, v, request)
		require.Len(t, page.Entries, 50)
		for _, entry := range page.Entries {
			require.Equal(t, fmt.Sprintf("%03d", len(names)+1), entry.Path)
			names = append(names, entry.Path)
		}
		if request.PageToken = page.NextPageToken; request.PageToken == "" {
			break
		}
	}
	require.Len(t, names, 250)
	require.Equal(t, api.FileKind_FILE_KIND_REGULAR, call[*api.ListFilesResponse](t, v, &api.ListFilesRequest{Path: "001"}).File.Kind)
}

func TestRemovingATree(t *testing.T) {
	t.Parallel()
	v := vmtest.New(t)
	v.Run("touch kept; mkdir -p d/$(printf 'x/%.0s' {1..600}) d/ro; ln -s .. d/up; (cd d/ro; seq 2000 | xargs touch); chmod 555 d/ro")
	before := v.Machine().Status().Usage.Inodes
	v.Restart()
	requireRefused(t, v, &api.RemoveFileRequest{Path: "d"}, status.FailedPrecondition, "not empty")
	call[*api.RemoveFileResponse](t, v, &api.RemoveFileRequest{Path: "d", Recursive: true})
	require.Equal(t, "kept\n", v.Run("ls"))
	require.Equal(t, before-2603, v.Machine().Status().Usage.Inodes)
}

func TestFileCallsRefuseBadInput(t *testing.T) {
	t.Parallel()
	v := vmtest.NewOn(t, vmtest.Host(t), vm.Config{Limits: &api.Limits{FileBytes: 1 << 20, Inodes: 40}})
	v.Run("echo old >f")
	reading := func(path string) *machine.ReadFiles {
		return &machine.ReadFiles{TransferId: "r" + path, Request: &api.ReadFileRequest{Path: path}}
	}
	requireRefused(t, v, reading("absent"), status.NotFound, `cannot read "/workspace/absent": No such file`)
	requireRefused(t, v, reading("/tmp"), status.FailedPrecondition, "Is a directory")
	requireRefused(t, v, reading("/dev/zero"), status.InvalidArgument, "/dev/zero")
	requireRefused(t, v, reading(""), status.InvalidArgument, "not a path")
	requireRefused(t, v, &api.RemoveFileRequest{Path: "/", Recursive: true}, status.FailedPrecondition, "busy")
	requireRefused(t, v, &api.RemoveFileRequest{Path: "/opt/dormouse/bin/ls"}, status.FailedPrecondition, "Permission denied")
	requireRefused(t, v, &api.ListFilesRequest{PageToken: "?"}, status.InvalidArgument, "page_token")

	var many []*api.WriteFileRequest
	for i := range 50 {
		many = append(many, &api.WriteFileRequest{File: &api.FileInfo{Path: fmt.Sprint("/tmp/", i)}})
	}
	for _, c := range []struct {
		cause string
		parts []*api.WriteFileRequest
	}{
		{"limit file_bytes", []*api.WriteFileRequest{{File: &api.FileInfo{Path: "f"}, Data: vmtest.Noise(2 << 20)}}},
		{"Is a directory", []*api.WriteFileRequest{{File: &api.FileInfo{Path: "/tmp"}}}},
		{"Not a directory", []*api.WriteFileRequest{{File: &api.FileInfo{Path: "f/x"}}}},
		{"Permission denied", []*api.WriteFileRequest{{File: &api.FileInfo{Path: "/bin/ls"}}}},
		{"must start a file", []*api.WriteFileRequest{{Data: []byte("x")}}},
		{"needs a target", []*api.WriteFileRequest{{File: &api.FileInfo{Path: "f", Kind: api.FileKind_FILE_KIND_SYMLINK}}}},
		{"not a valid time", []*api.WriteFileRequest{{File: &api.FileInfo{Path: "f", ModifyTime: &timestamppb.Timestamp{Nanos: -1}}}}},
		{"limit inodes", many},
	} {
		_, err := upload(v, c.parts...)
		require.ErrorContains(t, err, c.cause)
	}
	require.Equal(t, "old\n", v.Run("cat f"))
}
