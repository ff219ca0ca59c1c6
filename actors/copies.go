package actors

import (
	"context"
	"errors"
	"io"
	"time"

	"google.golang.org/protobuf/proto"

	"dormouse/actors/store"
	"dormouse/proto/api"
	"dormouse/proto/node"
	"dormouse/vm/blob"
	"dormouse/vm/status"
)

// ForkVM copies a VM as it is now. The copy shares all its blobs, and sleeps until it is called or has work.
func (n *Node) ForkVM(ctx context.Context, request *api.ForkVMRequest) (*api.VM, error) {
	once := identify(request.GetRequestId(), request)
	return answer(n.add(ctx, request.GetName(), func(record *store.VM) (*store.VM, error) {
		// The original may be gone by the time that a request is repeated.
		if earlier, err := n.store.Made(ctx, once); !errors.Is(err, store.ErrNotFound) {
			return earlier, err
		}
		source, err := n.directory.find(ctx, request.GetVm())
		if err != nil {
			return nil, err
		}
		if source.Holder.ID != "" {
			if _, err := (&handle{node: n, id: source.ID}).manage(ctx, &node.Checkpoint{}, committed); err != nil {
				return nil, err
			}
		}
		record, err = n.store.Fork(ctx, source.ID, *record, once)
		return record, orNoVM(err, request.GetVm())
	}))
}

// committed answers a Checkpoint for a sleeping VM, whose last commit is all of it.
func committed(*store.VM) (proto.Message, error) { return nil, nil }

// ExportVM writes a VM, as it is now, as one file.
func (n *Node) ExportVM(ctx context.Context, ref string, w io.Writer) error {
	h, err := n.open(ctx, ref)
	if err != nil {
		return public(err)
	}
	_, err = h.manage(ctx, &node.Checkpoint{}, func(record *store.VM) (proto.Message, error) {
		if record.Root == (blob.Hash{}) { // it has never committed, and a file needs a checkpoint
			return h.Call(ctx, &node.Checkpoint{})
		}
		return committed(record)
	})
	if err != nil {
		return public(err)
	}
	pin, err := retry(ctx, n, func() (*store.Pin, error) { return n.store.Pin(ctx, h.id) })
	if err != nil {
		return public(orNoVM(err, ref))
	}
	defer n.garbage.Store(true)
	defer pin.Close()
	return public(blob.Export(ctx, w, n.store, pin.Root))
}

// ImportVM makes a VM from an export. Nothing of a file that fails a check becomes visible.
func (n *Node) ImportVM(ctx context.Context, name string, r io.Reader) (*api.VM, error) {
	return answer(n.importVM(ctx, name, r))
}

func (n *Node) importVM(ctx context.Context, name string, r io.Reader) (*api.VM, error) {
	// Both are refused before the upload, which may be long.
	if err := checkName(name); err != nil {
		return nil, err
	}
	if _, err := n.directory.find(ctx, name); err == nil {
		return nil, errNameTaken(name)
	}
	upload, err := retry(ctx, n, func() (*store.Upload, error) { return n.store.Upload(ctx) })
	if err != nil {
		return nil, err
	}
	defer n.garbage.Store(true)
	defer upload.Close()

	room := n.importRoom()
	root, err := blob.Import(ctx, r, func(b blob.Blob) error {
		if err := room.take(b); err != nil {
			return err
		}
		return upload.Put(b)
	})
	if err != nil {
		return nil, err
	}
	if err := upload.Flush(); err != nil {
		return nil, err
	}
	usage, err := n.config.Host.Verify(ctx, n.store, root, n.config.Limits)
	if err != nil {
		return nil, err
	}
	once := store.Request{ID: store.NewID()}
	return n.add(ctx, name, func(record *store.VM) (*store.VM, error) {
		record.Root, record.Usage = root, usage
		if usage.GetProcesses() > 0 { // only the machine can tell whether they have work or timers
			record.WakeAt = time.Now()
		}
		return upload.Create(record, once)
	})
}

// importRoom is how many more bytes an import may bring. It stops an endless file before Verify can see the whole.
type importRoom int64

// blobOverhead is about what a blob costs in the store beyond its bytes.
const blobOverhead = 128

// importRoom allows for files and memory at their limits, and for inodes, packages and logs beside them.
func (n *Node) importRoom() *importRoom {
	limits := n.config.Limits
	room := importRoom(min(1.1*float64(limits.GetFileBytes())+1.1*float64(limits.GetMemoryBytes())+512*float64(limits.GetInodes())+(1<<30), 1<<62))
	return &room
}

func (r *importRoom) take(b blob.Blob) error {
	if *r -= importRoom(len(b.Data) + blobOverhead); *r < 0 {
		return status.Errorf(status.ResourceExhausted, "the file is larger than the limits file_bytes and memory_bytes allow a VM to be")
	}
	return nil
}
