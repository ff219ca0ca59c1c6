package vm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"dormouse/proto/api"
	"dormouse/proto/checkpoint"
	"dormouse/vm/blob"
	"dormouse/vm/kernel"
	"dormouse/vm/status"
)

const checkpointVersion = 1

// capture drafts the root of a checkpoint. during runs at the moment that it records.
func (m *Machine) capture(final bool, during func(*kernel.Capture)) (*kernel.Capture, *blob.Ref, error) {
	saved := &checkpoint.Machine{Version: checkpointVersion, Id: m.config.ID, Epoch: m.config.Epoch, Final: final}
	c, err := m.k.Capture(final, func(c *kernel.Capture) {
		saved.Kernel, saved.UnbrokenSince, saved.DoneOnce = c.Kernel, m.unbrokenSince, slices.Clone(m.doneOnce)
		for _, s := range m.shells {
			saved.Shells = append(saved.Shells, s.save(c))
		}
		for _, id := range slices.Sorted(maps.Keys(m.commands)) {
			saved.Commands = append(saved.Commands, m.commands[id].save(c))
		}
		m.forgetLeftovers()
		saved.Leftovers = map[string]uint32{}
		for id, job := range m.leftovers {
			saved.Leftovers[id] = c.Job(job)
		}
		saved.Results = m.results.save(&c.Links)
		during(c)
	})
	if err != nil {
		return nil, nil, err
	}
	payload := blob.Marshal(saved)
	if len(payload) > blob.MaxPayload {
		return c, nil, status.Errorf(status.ResourceExhausted, "the VM has too much open to be saved: its kernel's state takes over %d bytes", blob.MaxPayload)
	}
	return c, blob.Draft(payload, c.Links), nil
}

// Restore wakes a VM from a root. Its processes carry on at once.
func (h *Host) Restore(ctx context.Context, config Config, root blob.Hash) (*Machine, error) {
	m, r, err := h.read(ctx, config, root)
	if err != nil {
		return nil, explainDamage(err, status.DataLoss)
	}
	m.releaseWhenStopped()
	m.k.Inspect(func() {
		for _, c := range m.commands {
			c.watch()
		}
	})
	r.Start()
	return m, nil
}

// Verify checks a root that may be forged, and returns what it uses.
func (h *Host) Verify(ctx context.Context, src blob.Source, root blob.Hash, limits *api.Limits) (*api.Usage, error) {
	m, r, err := h.read(ctx, Config{Epoch: 1, Limits: limits, Blobs: src}, root)
	if err != nil {
		return nil, explainDamage(err, status.InvalidArgument)
	}
	defer m.Close()
	usage, limits := m.usage(), m.k.Limits()
	for _, check := range []struct {
		name        string
		used, limit int64
	}{
		{"file_bytes", usage.FileBytes, limits.FileBytes}, {"inodes", usage.Inodes, limits.Inodes},
		{"processes", usage.Processes, limits.Processes}, {"shells", usage.Shells, limits.Shells},
	} {
		if check.used > check.limit {
			return nil, kernel.Exhausted(check.name, check.limit)
		}
	}
	return usage, explainDamage(verifyFiles(r), status.InvalidArgument)
}

func verifyFiles(r *kernel.Restored) (err error) {
	defer blameForgery(&err)
	return r.VerifyFiles()
}

// blameForgery is deferred, so that a forgery that the checks have missed does not end the server.
func blameForgery(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("%w: reading it caused a panic: %v", blob.ErrCorrupt, r)
	}
}

func explainDamage(err error, code status.Code) error {
	switch {
	case errors.Is(err, kernel.ErrTooNew) && code == status.DataLoss:
		return status.Errorf(status.FailedPrecondition, "%v", err)
	case errors.Is(err, kernel.ErrTooNew):
		return status.Errorf(code, "%v", err)
	case errors.Is(err, blob.ErrCorrupt), errors.Is(err, blob.ErrNotFound):
		return status.Errorf(code, "the VM's checkpoint is damaged: %v", err)
	}
	return err
}

// read rebuilds a machine without starting it.
func (h *Host) read(ctx context.Context, config Config, root blob.Hash) (_ *Machine, _ *kernel.Restored, err error) {
	m, kc := h.newMachine(config)
	defer func() {
		if err != nil && m.k != nil {
			m.Close()
		}
	}()
	defer blameForgery(&err)
	body, err := blob.NewCache(kc.Blobs, 0).Read(ctx, blob.Stored(root))
	if err != nil {
		return nil, nil, err
	}
	var saved checkpoint.Machine
	if err := blob.Unmarshal(body.Payload, &saved); err != nil {
		return nil, nil, err
	}
	if saved.Version > checkpointVersion {
		return nil, nil, fmt.Errorf("%w: it has format version %d, and this release reads %d", kernel.ErrTooNew, saved.Version, checkpointVersion)
	}
	r := kernel.Restore(ctx, h.kernels, kc, saved.Kernel, body.Links)
	m.k = r.Kernel

	copied := saved.Id != config.ID || config.ID == ""
	if !copied && saved.Final && saved.Epoch+1 == config.Epoch {
		m.unbrokenSince = saved.UnbrokenSince
	}
	for _, s := range saved.Shells {
		m.restoreShell(r, s, copied)
	}
	for _, c := range saved.Commands {
		m.restoreCommand(r, c, copied)
	}
	if !copied {
		m.doneOnce = saved.DoneOnce
		for id, job := range saved.Leftovers {
			m.leftovers[id] = r.Job(job)
		}
		r.Fail(m.results.restore(saved.Results, body.Links))
	}
	return m, r, r.Err()
}
