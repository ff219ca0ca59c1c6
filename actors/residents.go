package actors

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"dormouse/actors/store"
	"dormouse/vm"
)

// residents are this node's activations. There is at most one for a VM.
type residents struct {
	node     *Node
	trimming sync.Mutex // one makeRoom at a time

	mu     sync.RWMutex
	byID   map[string]*activation
	byName map[string]*activation // in lower case; true while the lease holds, since only a VM's holder renames it
	names  map[*activation]string
}

func newResidents(n *Node) *residents {
	return &residents{node: n, byID: map[string]*activation{}, byName: map[string]*activation{}, names: map[*activation]string{}}
}

// lookup returns the activation with this ID or name, or nil.
func (r *residents) lookup(ref string) *activation {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if a := r.byID[ref]; a != nil {
		return a
	}
	return r.byName[strings.Map(lowerASCII, ref)]
}

// lowerASCII leaves other scripts alone: strings.ToLower would turn the Kelvin sign into a k.
func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

func (r *residents) count() int {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return len(r.byID)
}

func (r *residents) all() []*activation {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return slices.Collect(maps.Values(r.byID))
}

// activate wakes a VM here, unless it is awake here.
func (r *residents) activate(ctx context.Context, id string) error {
	a, err := r.spawn(ctx, id, func(ctx context.Context, holder string) (*store.VM, error) {
		return r.node.store.Claim(ctx, id, holder)
	})
	if err != nil {
		return err
	}
	return a.ready(ctx)
}

// spawn returns the VM's activation. If it has to start one, claim makes this node the VM's holder.
func (r *residents) spawn(ctx context.Context, id string, claim func(ctx context.Context, holder string) (*store.VM, error)) (*activation, error) {
	if a := r.lookup(id); a != nil {
		return a, nil
	}
	l := r.node.members.current()
	if err := errors.Join(l.check(), r.admit(ctx)); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if a := r.byID[id]; a != nil {
		return a, nil
	}
	if r.node.draining.Load() { // under the lock, so that drain misses nobody
		return nil, errDraining
	}
	a := &activation{node: r.node, id: id, lease: l, loaded: make(chan struct{}), bug: make(chan error, 1), gone: make(chan struct{})}
	a.claim = func(ctx context.Context) (*store.VM, error) { return claim(ctx, l.id) }
	if _, err := r.node.cluster.ActorSystem.Root.SpawnNamed(vmProps(a), actorName(id)); err != nil {
		return nil, err
	}
	r.byID[id] = a
	return a, nil
}

// setName says by what name an activation is found. Empty means none.
func (r *residents) setName(a *activation, name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forgetName(a)
	if name != "" && r.byID[a.id] == a {
		name = strings.ToLower(name)
		r.byName[name], r.names[a] = a, name
	}
}

func (r *residents) forgetName(a *activation) {
	if name := r.names[a]; r.byName[name] == a {
		delete(r.byName, name)
	}
	delete(r.names, a)
}

func (r *residents) remove(a *activation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.forgetName(a)
	delete(r.byID, a.id)
}

// sleepers is how many VMs are put to sleep at once, so that their commits share fsyncs.
const sleepers = 32

// drain puts every VM to sleep.
func (r *residents) drain(ctx context.Context) error {
	var group errgroup.Group
	group.SetLimit(sleepers)
	for _, a := range r.all() {
		group.Go(func() error {
			err := a.handOver(ctx)
			if err != nil {
				r.node.log.Error("a VM goes back to its last commit", "vm", a.id, "error", err)
				return fmt.Errorf("checkpointing VM %s: %w", a.id, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// handOver puts a VM to sleep, however many tries that takes.
func (a *activation) handOver(ctx context.Context) error {
	if err := await(ctx, a.loaded); err != nil || a.failure != nil {
		return err
	}
	for {
		err := a.sleep(ctx, "shutdown")
		if err == nil || errors.Is(err, vm.ErrStopped) || errors.Is(err, vm.ErrFenced) {
			_ = await(ctx, a.gone) // it is committed, and leaving the cluster releases it too
			return nil
		}
		if !pause(ctx, 250*time.Millisecond) {
			return err
		}
	}
}
