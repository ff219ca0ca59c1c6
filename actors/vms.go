package actors

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"dormouse/actors/store"
	"dormouse/proto/api"
	"dormouse/proto/node"
	"dormouse/vm/status"
)

// CreateVM makes an empty VM, which is awake when the call returns.
func (n *Node) CreateVM(ctx context.Context, request *api.CreateVMRequest) (*api.VM, error) {
	settings := new(node.Settings)
	if err := n.applySettings(settings, &api.UpdateVMRequest{Limits: request.GetLimits(), AllowHosts: request.GetAllowedHosts()}); err != nil {
		return nil, public(err)
	}
	once := identify(request.GetRequestId(), request)
	return answer(n.add(ctx, request.GetName(), func(record *store.VM) (*store.VM, error) {
		record.Settings = settings
		member := n.members.lightest()
		if n.isHere(member.Address) {
			return n.createHere(ctx, record, once)
		}
		created, err := n.store.Create(ctx, record, once)
		if err != nil || created != record {
			return created, err
		}
		_, _ = n.directory.place(ctx, member, record.ID) // it exists either way, and its first call would wake it
		return n.directory.find(ctx, record.ID)
	}))
}

// errMadeBefore ends the activation of a VM that a repeated request turned out not to need.
var errMadeBefore = errors.New("the request has made its VM before")

// createHere records a VM as held by this node, so that creating and activating it take one fsync between them.
func (n *Node) createHere(ctx context.Context, record *store.VM, once store.Request) (*store.VM, error) {
	a, err := n.residents.spawn(ctx, record.ID, func(ctx context.Context, holder string) (*store.VM, error) {
		record.Holder, record.Epoch = store.Member{ID: holder, Name: n.config.Name}, 1
		created, err := n.store.Create(ctx, record, once)
		if err == nil && created != record {
			return nil, errMadeBefore
		}
		return created, err
	})
	if err == nil {
		err = a.ready(ctx)
	}
	if err == nil {
		return record, nil
	}
	if earlier, lookup := n.store.Made(ctx, once); lookup == nil {
		return earlier, nil
	}
	if errors.Is(err, errMadeBefore) { // and deleted since
		return nil, errMoved
	}
	return nil, err
}

// identify gives a call that makes a VM an ID if it has none, since this node may repeat it too.
func identify(requestID string, request proto.Message) store.Request {
	arguments, _ := proto.MarshalOptions{Deterministic: true}.Marshal(request) // it arrived as these bytes
	return store.Request{ID: cmp.Or(requestID, store.NewID()), Arguments: arguments}
}

// add gives insert the record of a new VM, under a name of its own choosing if there is none.
func (n *Node) add(ctx context.Context, name string, insert func(*store.VM) (*store.VM, error)) (*api.VM, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	for {
		record, err := retry(ctx, n, func() (*store.VM, error) {
			id := store.NewID()
			return insert(&store.VM{ID: id, Name: cmp.Or(name, "vm-"+id[:6]), Created: time.Now().Truncate(time.Millisecond)})
		})
		switch {
		case err == nil:
			if !record.WakeAt.IsZero() {
				nudge(n.alarmsChanged)
			}
			return n.describe(record), nil
		case !errors.Is(err, store.ErrNameTaken):
			return nil, err
		case name != "":
			return nil, errNameTaken(name)
		}
	}
}

func errNameTaken(name string) error {
	return status.Errorf(status.AlreadyExists, "there is already a VM named %q", name)
}

func (n *Node) describe(record *store.VM) *api.VM {
	state := api.VMState_VM_STATE_AWAKE
	if record.Holder.ID == "" {
		state = api.VMState_VM_STATE_ASLEEP
	}
	return &api.VM{
		Id:           record.ID,
		Name:         record.Name,
		State:        state,
		CreateTime:   timestamppb.New(record.Created),
		Node:         record.Holder.Name,
		Limits:       n.limitsOf(record),
		Usage:        cmp.Or(record.Usage, new(api.Usage)),
		AllowedHosts: record.Settings.GetAllowedHosts(),
	}
}

// GetVM describes a VM without waking it.
func (n *Node) GetVM(ctx context.Context, request *api.GetVMRequest) (*api.VM, error) {
	record, err := n.find(ctx, request.GetVm())
	if err != nil {
		return nil, public(err)
	}
	description := n.describe(record)
	if record.Holder.ID != "" {
		// Only its holder knows what it uses now. If that is silent, the last checkpoint will do.
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if live, err := (&handle{node: n, id: record.ID}).send(ctx, holderOf(record), request); err == nil {
			description.Usage = live.(*api.VM).GetUsage()
		}
	}
	return description, nil
}

// ListVMs returns a page of VMs. The usage of one on another node is that of its last checkpoint.
func (n *Node) ListVMs(ctx context.Context, request *api.ListVMsRequest) (*api.ListVMsResponse, error) {
	size, after, query := min(int(cmp.Or(request.GetPageSize(), 100)), 1000), request.GetPageToken(), strings.TrimSpace(request.GetQuery())
	page := new(api.ListVMsResponse)
	switch {
	case size < 0:
		return nil, public(status.Errorf(status.InvalidArgument, "the page size cannot be negative"))
	case after != "" && !namePattern.MatchString(after):
		return nil, public(status.Errorf(status.InvalidArgument, "the page token is not one that ListVMs gave"))
	case query != "" && !namePattern.MatchString(query) && !namePattern.MatchString("x"+query):
		return page, nil // no name could contain it
	}
	records, err := retry(ctx, n, func() ([]*store.VM, error) { return n.store.List(ctx, after, query, size+1) })
	if err != nil {
		return nil, public(err)
	}
	if len(records) > size {
		records, page.NextPageToken = records[:size], records[size-1].Name
	}
	for _, record := range records {
		if a := n.residents.lookup(record.ID); a != nil && a.running() {
			record.Usage = a.machine.Status().Usage
		}
		page.Vms = append(page.Vms, n.describe(record))
	}
	return page, nil
}

// DeleteVM ends a VM's processes and forgets it.
func (n *Node) DeleteVM(ctx context.Context, request *api.DeleteVMRequest) (*api.DeleteVMResponse, error) {
	h, err := n.open(ctx, request.GetVm())
	if err != nil {
		return nil, public(err)
	}
	_, err = h.manage(ctx, request, func(*store.VM) (proto.Message, error) { return nil, n.remove(ctx, h.id, "") })
	if codeOf(err) == status.NotFound { // an attempt whose answer was lost has done it
		err = nil
	}
	return answer(&api.DeleteVMResponse{}, err)
}

func (n *Node) remove(ctx context.Context, id, holder string) error {
	if err := n.store.Delete(ctx, id, holder); err != nil {
		return err
	}
	n.garbage.Store(true)
	n.stirred(id)
	return nil
}

// SleepVM checkpoints a VM and frees its memory. One that was computing wakes again at once.
func (n *Node) SleepVM(ctx context.Context, request *api.SleepVMRequest) (*api.VM, error) {
	return answer(n.change(ctx, request.GetVm(), request, func(record *store.VM) (*store.VM, error) { return record, nil }))
}

// UpdateVM renames a VM, or changes its allow-list or limits, without waking it.
func (n *Node) UpdateVM(ctx context.Context, request *api.UpdateVMRequest) (*api.VM, error) {
	if err := checkName(request.GetName()); err != nil {
		return nil, public(err)
	}
	return answer(n.change(ctx, request.GetVm(), request, func(record *store.VM) (*store.VM, error) {
		return n.update(ctx, record.ID, "", request)
	}))
}

// change is handle.manage for the requests that a description answers.
func (n *Node) change(ctx context.Context, ref string, request proto.Message, asleep func(*store.VM) (*store.VM, error)) (*api.VM, error) {
	h, err := n.open(ctx, ref)
	if err != nil {
		return nil, err
	}
	response, err := h.manage(ctx, request, func(record *store.VM) (proto.Message, error) {
		record, err := asleep(record)
		if err != nil {
			return nil, err
		}
		return n.describe(record), nil
	})
	description, _ := response.(*api.VM)
	return description, err
}

func (n *Node) update(ctx context.Context, id, holder string, request *api.UpdateVMRequest) (*store.VM, error) {
	record, err := n.store.Update(ctx, id, holder, func(record *store.VM) error {
		record.Name = cmp.Or(request.GetName(), record.Name)
		return n.applySettings(record.Settings, request)
	})
	if errors.Is(err, store.ErrNameTaken) {
		return nil, errNameTaken(request.GetName())
	}
	return record, orNoVM(err, id)
}
