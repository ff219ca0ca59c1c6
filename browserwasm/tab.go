//go:build js

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"io"

	"google.golang.org/protobuf/proto"

	"dormouse/proto/api"
	"dormouse/vm"
	"dormouse/vm/blob"
	"dormouse/vm/network"
	"dormouse/vm/session"
	"dormouse/vm/status"
)

const (
	vmName = "tab"
	// maxImport bounds an imported file, which stays in memory.
	maxImport = 1 << 30
	// maxFileBytes is lower than a server's, since a tab's files are all in the kernel's own memory.
	maxFileBytes = 1 << 30
)

// A tab holds VMs by ID. There is one thread and no preemption, so it needs no lock.
type tab struct {
	host     *vm.Host
	machines map[string]*machine
}

type machine struct {
	*vm.Machine
	id    string
	hosts []string // its allow-list
}

// addressed is a request that names a VM.
type addressed interface{ GetVm() string }

func (t *tab) find(request addressed) (*machine, error) {
	if m := t.machines[request.GetVm()]; m != nil {
		return m, nil
	}
	return nil, status.Errorf(status.NotFound, "this tab has no VM %q", request.GetVm())
}

// A caller reaches the VM that a request named, for as long as there is one.
type caller struct {
	tab *tab
	vm  addressed
}

func (t *tab) caller(request addressed) session.Caller { return caller{t, request} }

func (c caller) Call(ctx context.Context, request proto.Message) (proto.Message, error) {
	m, err := c.tab.find(c.vm)
	if err != nil {
		return nil, err
	}
	response, err := m.Call(ctx, request)
	switch {
	case !errors.Is(err, vm.ErrStopped):
		return response, err
	case m.Err() != nil:
		return nil, status.Errorf(status.DataLoss, "the VM has crashed, and a tab keeps no checkpoint: %v", m.Err())
	default:
		return nil, status.Errorf(status.NotFound, "the VM has been deleted")
	}
}

// add starts a VM. The page offers no names or limits, so all have the same.
func (t *tab) add(start func(vm.Config) (*vm.Machine, error)) (*api.VM, error) {
	config := vm.Config{ID: rand.Text(), Name: vmName, Epoch: 1, Limits: vm.DefaultLimits()}
	config.Limits.FileBytes = maxFileBytes
	started, err := start(config)
	if err != nil {
		return nil, err
	}
	m := &machine{Machine: started, id: config.ID}
	t.machines[m.id] = m
	return m.describe(), nil
}

func (m *machine) describe() *api.VM {
	now := m.Status()
	return &api.VM{Id: m.id, Name: vmName, State: api.VMState_VM_STATE_AWAKE, Limits: now.Limits, Usage: now.Usage, AllowedHosts: m.hosts}
}

func (t *tab) create(context.Context, *api.CreateVMRequest) (*api.VM, error) {
	return t.add(t.host.Boot)
}

// load makes a VM from an export.
func (t *tab) load(ctx context.Context, file io.Reader) (*api.VM, error) {
	blobs, size := new(blob.Memory), 0
	root, err := blob.Import(ctx, file, func(b blob.Blob) error {
		if size += len(b.Data); size > maxImport {
			return status.Errorf(status.ResourceExhausted, "a tab can open an export of at most %d MiB", maxImport>>20)
		}
		return blobs.Put(b)
	})
	if errors.Is(err, blob.ErrFormat) {
		return nil, status.Errorf(status.InvalidArgument, "%v", err)
	} else if err != nil {
		return nil, err
	}
	return t.add(func(config vm.Config) (*vm.Machine, error) {
		if _, err := t.host.Verify(ctx, blobs, root, config.Limits); err != nil {
			return nil, err
		}
		config.Blobs = blobs
		return t.host.Restore(ctx, config, root)
	})
}

func (t *tab) get(_ context.Context, request *api.GetVMRequest) (*api.VM, error) {
	m, err := t.find(request)
	if err != nil {
		return nil, err
	}
	return m.describe(), nil
}

// update edits the allow-list.
func (t *tab) update(_ context.Context, request *api.UpdateVMRequest) (*api.VM, error) {
	m, err := t.find(request)
	if err != nil {
		return nil, err
	}
	hosts, err := network.Edit(m.hosts, request.GetAllowHosts(), request.GetDenyHosts())
	if err != nil {
		return nil, err
	}
	m.hosts = hosts
	m.SetAllowedHosts(m.hosts)
	return m.describe(), nil
}

func (t *tab) delete(_ context.Context, request *api.DeleteVMRequest) (*api.DeleteVMResponse, error) {
	m, err := t.find(request)
	if err != nil {
		return nil, err
	}
	delete(t.machines, m.id)
	m.Close()
	return &api.DeleteVMResponse{}, nil
}
