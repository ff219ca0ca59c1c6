package actors

import (
	"context"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/cluster"

	"dormouse/actors/store"
	"dormouse/proto/node"
	"dormouse/vm/status"
)

// vmKind is the cluster's one kind of actor. An identity is a VM's ID.
const vmKind = "vm"

func actorName(id string) string { return vmKind + "/" + id }

// holderOf returns the actor of a VM that is awake.
func holderOf(record *store.VM) *actor.PID {
	return actor.NewPID(record.Holder.Address, actorName(record.ID))
}

// directory is the cluster's IdentityLookup. A VM is where its row says, not where a hash of its ID points, so it
// stays put when nodes join and is never active twice.
type directory struct{ node *Node }

// Get implements cluster.IdentityLookup: it returns a VM's actor, waking the VM if need be.
func (d *directory) Get(identity *cluster.ClusterIdentity) *actor.PID {
	ctx := d.node.chores.ctx
	record, err := d.find(ctx, identity.Identity)
	var pid *actor.PID
	if err == nil {
		pid, err = d.wake(ctx, record)
	}
	if code := codeOf(err); err != nil && code != status.Unavailable && code != status.NotFound && ctx.Err() == nil {
		d.node.complain("could not wake a VM", identity.Identity, err)
	}
	return pid
}

// RemovePid implements cluster.IdentityLookup. There is no cache to correct: a handle keeps its own PID.
func (*directory) RemovePid(*cluster.ClusterIdentity, *actor.PID) {}

// Setup implements cluster.IdentityLookup.
func (*directory) Setup(*cluster.Cluster, []string, bool) {}

// Shutdown implements cluster.IdentityLookup.
func (*directory) Shutdown() {}

// find reads the record of the VM with a name or an ID.
func (d *directory) find(ctx context.Context, ref string) (*store.VM, error) {
	if ref == "" {
		return nil, status.Errorf(status.InvalidArgument, "the request names no VM")
	}
	if !namePattern.MatchString(ref) {
		return nil, errNoVM(ref)
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	record, err := d.node.store.Find(ctx, ref)
	return record, orNoVM(err, ref)
}

// wake makes sure that a VM is active, on its holder or else on a lightly loaded node.
func (d *directory) wake(ctx context.Context, record *store.VM) (*actor.PID, error) {
	if record.Holder.ID != "" {
		return d.activateOn(ctx, record.Holder, record.ID)
	}
	return d.place(ctx, d.node.members.lightest(), record.ID)
}

// place activates a sleeping VM on a member, or here if that turns out to be leaving, full or dead.
func (d *directory) place(ctx context.Context, member store.Member, id string) (*actor.PID, error) {
	pid, err := d.activateOn(ctx, member, id)
	if code := codeOf(err); !d.node.isHere(member.Address) && (code == status.Unavailable || code == status.ResourceExhausted) {
		return d.activateOn(ctx, d.node.members.self(), id)
	}
	return pid, err
}

func (d *directory) activateOn(ctx context.Context, member store.Member, id string) (_ *actor.PID, err error) {
	if d.node.isHere(member.Address) {
		err = d.node.residents.activate(ctx, id)
	} else {
		_, err = d.node.link.request(ctx, actor.NewPID(member.Address, doorName), &node.Activate{VmId: id})
	}
	if err != nil {
		return nil, err
	}
	return actor.NewPID(member.Address, actorName(id)), nil
}

func (n *Node) isHere(address string) bool { return address == n.cluster.ActorSystem.Address() }
