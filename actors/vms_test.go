package actors_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"dormouse/actors"
	"dormouse/actors/actorstest"
	"dormouse/proto/api"
)

func TestNames(t *testing.T) {
	n := start(t, actors.Config{Name: "here"})
	vm := n.create("Kiwi")
	require.Equal(t, "here", vm.GetNode())
	require.Equal(t, vm.GetId(), n.get("kIWI").GetId())
	require.Equal(t, "hi\n", n.run(strings.ToUpper(vm.GetId()), "echo hi"))
	require.Regexp(t, `^vm-[0-9a-f]{6}$`, n.create("").GetName())

	_, err := n.CreateVM(n.ctx, &api.CreateVMRequest{Name: "kiwi"})
	actorstest.RequireStatus(t, err, codes.AlreadyExists, `"kiwi"`)
	for _, name := range []string{"-x", "a b", "a/b", "é", "a\n", "a\x00", "\u212Aiwi", strings.Repeat("x", 64), strings.Repeat("a", 32)} {
		_, err := n.CreateVM(n.ctx, &api.CreateVMRequest{Name: name})
		actorstest.RequireStatus(t, err, codes.InvalidArgument, "is not a VM name")
		_, err = n.Exec(n.ctx, actorstest.Bash(name, "true"))
		actorstest.RequireStatus(t, err, codes.NotFound, "there is no VM")
	}
	_, err = n.GetVM(n.ctx, &api.GetVMRequest{})
	actorstest.RequireStatus(t, err, codes.InvalidArgument, "names no VM")
}

func TestANameCanPassToAnotherVM(t *testing.T) {
	n := start(t, actors.Config{})
	first := n.create("name")
	n.run("name", "echo first >who")
	_, err := n.UpdateVM(n.ctx, &api.UpdateVMRequest{Vm: "name", Name: "renamed"})
	require.NoError(t, err)
	n.create("name")
	require.Empty(t, n.run("name", "ls"))
	_, err = n.UpdateVM(n.ctx, &api.UpdateVMRequest{Vm: "name", Name: "RENAMED"})
	actorstest.RequireStatus(t, err, codes.AlreadyExists, "RENAMED")
	require.Equal(t, "first\n", n.run("renamed", "cat who"))

	n.delete("renamed")
	n.create("renamed")
	require.Empty(t, n.run("renamed", "ls"))
	_, err = n.Exec(n.ctx, actorstest.Bash(first.GetId(), "true"))
	actorstest.RequireStatus(t, err, codes.NotFound, first.GetId())
}

func TestARepeatedRequestReturnsItsVMAcrossARestart(t *testing.T) {
	n := start(t, actors.Config{})
	create, fork := &api.CreateVMRequest{RequestId: "create"}, &api.ForkVMRequest{Vm: "source", RequestId: "fork"}
	n.create("source")
	created, err := n.CreateVM(n.ctx, create)
	require.NoError(t, err)
	forked, err := n.ForkVM(n.ctx, fork)
	require.NoError(t, err)
	n.delete("source")
	n.restart()

	again, err := n.CreateVM(n.ctx, create)
	require.NoError(t, err)
	require.Equal(t, created.GetId(), again.GetId())
	again, err = n.ForkVM(n.ctx, fork)
	require.NoError(t, err)
	require.Equal(t, forked.GetId(), again.GetId())
	_, err = n.CreateVM(n.ctx, &api.CreateVMRequest{Name: "other", RequestId: "create"})
	actorstest.RequireStatus(t, err, codes.InvalidArgument, "other arguments")
}

func TestListVMs(t *testing.T) {
	n := start(t, actors.Config{})
	for i := range 5 {
		n.create(fmt.Sprint("Box", i))
	}
	n.create("other")
	var names []string
	for request := (&api.ListVMsRequest{PageSize: 2, Query: " bOX"}); ; {
		page, err := n.ListVMs(n.ctx, request)
		require.NoError(t, err)
		for _, vm := range page.GetVms() {
			names = append(names, vm.GetName())
		}
		if request.PageToken = page.GetNextPageToken(); request.PageToken == "" {
			break
		}
	}
	require.Equal(t, []string{"Box0", "Box1", "Box2", "Box3", "Box4"}, names)

	page, err := n.ListVMs(n.ctx, &api.ListVMsRequest{Query: "%' OR 1=1\x00"})
	require.NoError(t, err)
	require.Empty(t, page.GetVms())
	_, err = n.ListVMs(n.ctx, &api.ListVMsRequest{PageSize: -1})
	actorstest.RequireStatus(t, err, codes.InvalidArgument, "page size")
}

func TestLimitsCanOnlyBeLowered(t *testing.T) {
	n := start(t, actors.Config{Limits: &api.Limits{Shells: 3, Inodes: 5000}})
	_, err := n.CreateVM(n.ctx, &api.CreateVMRequest{Limits: &api.Limits{Shells: 4}})
	actorstest.RequireStatus(t, err, codes.InvalidArgument, "shells must be between 1 and the server's 3")
	n.create("vm")
	_, err = n.OpenShell(n.ctx, &api.OpenShellRequest{Vm: "vm"})
	require.NoError(t, err)

	vm, err := n.UpdateVM(n.ctx, &api.UpdateVMRequest{Vm: "vm", Limits: &api.Limits{Shells: 1, Inodes: 4000}})
	require.NoError(t, err)
	require.EqualValues(t, 1, vm.GetUsage().GetShells())
	_, err = n.OpenShell(n.ctx, &api.OpenShellRequest{Vm: "vm"})
	actorstest.RequireStatus(t, err, codes.ResourceExhausted, "shells")

	n.config.Limits = &api.Limits{Inodes: 3000}
	n.restart()
	update := func(request *api.UpdateVMRequest) []int64 {
		request.Vm = "vm"
		vm, err := n.UpdateVM(n.ctx, request)
		require.NoError(t, err)
		return []int64{vm.GetLimits().GetShells(), vm.GetLimits().GetInodes(), vm.GetLimits().GetProcesses()}
	}
	require.Equal(t, []int64{1, 3000, 512}, update(&api.UpdateVMRequest{}))
	require.Equal(t, []int64{1, 3000, 9}, update(&api.UpdateVMRequest{Limits: &api.Limits{Processes: 9}}))
	require.Equal(t, []int64{64, 99, 512}, update(&api.UpdateVMRequest{ResetLimits: true, Limits: &api.Limits{Inodes: 99}}))
}

func TestSettingsChangeWithoutWakingAndPassToForks(t *testing.T) {
	n := start(t, actors.Config{})
	_, err := n.CreateVM(n.ctx, &api.CreateVMRequest{Name: "vm", AllowedHosts: []string{"B.test", "c.test"}})
	require.NoError(t, err)
	n.sleep("vm")
	vm, err := n.UpdateVM(n.ctx, &api.UpdateVMRequest{Vm: "vm", AllowHosts: []string{"a.test", "b.test"}, DenyHosts: []string{"C.TEST"}})
	require.NoError(t, err)
	require.Equal(t, asleep, vm.GetState())
	_, err = n.UpdateVM(n.ctx, &api.UpdateVMRequest{Vm: "vm", Name: "half", AllowHosts: []string{"no host"}})
	actorstest.RequireStatus(t, err, codes.InvalidArgument, "no host")

	fork, err := n.ForkVM(n.ctx, &api.ForkVMRequest{Vm: "vm"})
	require.NoError(t, err)
	require.Equal(t, []string{"a.test", "b.test"}, fork.GetAllowedHosts())
	require.Equal(t, asleep, n.get("vm").GetState())
}

func TestCallsRaceSleepsAndForks(t *testing.T) {
	n := start(t, actors.Config{IdleTime: time.Millisecond})
	n.create("vm")
	const writers, rounds = 3, 15
	var group sync.WaitGroup
	for w := range writers {
		group.Go(func() {
			for i := range rounds {
				_, err := n.Exec(n.ctx, actorstest.Bash("vm", fmt.Sprintf("echo %d-%d >>log", w, i)))
				assert.NoError(t, err)
				if w == 0 {
					_, err = n.SleepVM(n.ctx, &api.SleepVMRequest{Vm: "vm"})
				} else if i%5 == 0 {
					_, err = n.ForkVM(n.ctx, &api.ForkVMRequest{Vm: "vm"})
				}
				assert.NoError(t, err)
			}
		})
	}
	group.Wait()
	require.Equal(t, fmt.Sprintf("%d\n%[1]d\n", writers*rounds), n.run("vm", "wc -l <log; sort -u log | wc -l"))
}

func TestShares(t *testing.T) {
	n := start(t, actors.Config{})
	vm := n.create("vm")
	shell, err := n.OpenShell(n.ctx, &api.OpenShellRequest{Vm: "vm"})
	require.NoError(t, err)
	share := func(lifetime time.Duration) (*api.Share, error) {
		return n.ShareShell(n.ctx, &api.ShareShellRequest{Vm: "vm", ShellId: shell.GetId(), Lifetime: durationpb.New(lifetime)})
	}
	_, err = share(31 * 24 * time.Hour)
	actorstest.RequireStatus(t, err, codes.InvalidArgument, "at most 30 days")
	_, err = n.ShareShell(n.ctx, &api.ShareShellRequest{Vm: "vm", ShellId: "none"})
	actorstest.RequireStatus(t, err, codes.NotFound, `no shell "none"`)

	revoked, err := share(time.Hour)
	require.NoError(t, err)
	expiring, err := share(50 * time.Millisecond)
	require.NoError(t, err)
	n.restart()
	found, err := n.ResolveShare(n.ctx, revoked.GetToken())
	require.NoError(t, err)
	require.Equal(t, []string{vm.GetId(), shell.GetId(), ""}, []string{found.GetVmId(), found.GetShellId(), found.GetToken()})
	_, err = n.RevokeShare(n.ctx, &api.RevokeShareRequest{Id: revoked.GetId()})
	require.NoError(t, err)

	for _, ended := range []*api.Share{revoked, expiring} {
		ctx, cancel := n.WhileShared(n.ctx, ended)
		<-ctx.Done()
		require.Equal(t, codes.Unauthenticated, status.Code(context.Cause(ctx)))
		cancel()
		_, err = n.ResolveShare(n.ctx, ended.GetToken())
		actorstest.RequireStatus(t, err, codes.Unauthenticated, "expired or been revoked")
	}
}
