package session

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"time"

	"dormouse/proto/api"
	"dormouse/proto/machine"
	"dormouse/vm/status"
)

const (
	batchBytes = 1 << 20
	// partOverhead is what a message counts for in a batch, besides its path and data.
	partOverhead = 512
)

// ReadFile streams a file or a tree out. It reads each batch while the one
// before is being sent.
func ReadFile(ctx context.Context, vm Caller, request *api.ReadFileRequest, out Sender[api.ReadFileResponse]) error {
	ctx, cancel := context.WithCancelCause(ctx)
	id, batches := rand.Text(), make(chan *machine.FileBatch)
	beside(cancel, func() error {
		defer close(batches)
		for sequence, last := uint64(0), false; !last; sequence++ {
			batch, err := Call[*machine.FileBatch](ctx, vm, &machine.ReadFiles{TransferId: id, Sequence: sequence, Request: request})
			if err != nil {
				return err
			}
			batches <- batch
			last = batch.Last
		}
		return nil
	})
	defer func() {
		cancel(nil)
		for range batches { // the reader must have stopped before its transfer is ended
		}
		tidy(ctx, vm, &machine.EndTransfer{TransferId: id})
	}()
	for batch := range batches {
		for _, part := range batch.Parts {
			if err := out.Send(part); err != nil {
				return err
			}
		}
		if batch.Last {
			return nil
		}
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

// WriteFile streams files in, and returns once they are durable.
func WriteFile(ctx context.Context, vm Caller, first *api.WriteFileRequest, in Receiver[api.WriteFileRequest]) (*api.WriteFileResponse, error) {
	if first.File == nil {
		return nil, status.Errorf(status.InvalidArgument, "the first message must start a file")
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	id, batches, response := rand.Text(), make(chan *machine.WriteFiles), new(api.WriteFileResponse)
	defer tidy(ctx, vm, &machine.EndTransfer{TransferId: id})
	beside(cancel, func() error { return gather(ctx, first, in, response, batches) })
	for sequence := uint64(0); ; sequence++ {
		// An empty batch tells the machine that a slow client is still there.
		batch := new(machine.WriteFiles)
		select {
		case batch = <-batches:
		case <-time.After(heartbeat):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		batch.TransferId, batch.Sequence = id, sequence
		if _, err := vm.Call(ctx, batch); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if err != nil {
			return nil, err
		}
		if batch.Last {
			return response, nil
		}
	}
}

// gather cuts a client's messages into batches, and counts them.
func gather(ctx context.Context, request *api.WriteFileRequest, in Receiver[api.WriteFileRequest], total *api.WriteFileResponse, batches chan<- *machine.WriteFiles) (err error) {
	batch, size := new(machine.WriteFiles), 0
	flush := func() {
		select {
		case batches <- batch:
		case <-ctx.Done():
		}
		batch, size = new(machine.WriteFiles), 0
	}
	add := func(part *api.WriteFileRequest) {
		batch.Parts = append(batch.Parts, part)
		if size += partOverhead + len(part.File.GetPath()) + len(part.File.GetTarget()) + len(part.Data); size >= batchBytes {
			flush()
		}
	}
	for ; err == nil && ctx.Err() == nil; request, err = in.Recv() {
		total.Bytes += int64(len(request.Data))
		file := request.File
		if file != nil {
			if total.Files++; len(request.Data) == 0 {
				add(&api.WriteFileRequest{File: file})
			}
		}
		for data := range slices.Chunk(request.Data, batchBytes) {
			add(&api.WriteFileRequest{File: file, Data: data})
			file = nil
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	batch.Last = true
	flush()
	return nil
}
