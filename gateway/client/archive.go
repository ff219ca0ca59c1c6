package client

import (
	"context"
	"errors"
	"io"

	"dormouse/proto/api"
)

// partBytes is how much of a file travels in one message.
const partBytes = 512 << 10

// Export writes a VM, with its running processes, as one file. It holds all the VM's secrets.
func (c *Client) Export(ctx context.Context, vm string, w io.Writer) error {
	return c.persist(ctx, func(ctx context.Context, a *attempt) error {
		stream, err := c.ExportVM(ctx, &api.ExportVMRequest{Vm: vm})
		if err != nil {
			return err
		}
		return each(stream, func(part *api.ExportVMResponse) error {
			a.final = true
			return write(w, part.Data)
		})
	})
}

// Import makes a VM from an export. An empty name picks one.
func (c *Client) Import(ctx context.Context, name string, r io.Reader) (vm *api.VM, err error) {
	err = c.persist(ctx, func(ctx context.Context, a *attempt) error {
		stream, err := c.ImportVM(ctx)
		if err != nil {
			return err
		}
		a.final = true
		err = parts(r, make([]byte, partBytes), func(data []byte) error {
			return stream.Send(&api.ImportVMRequest{Name: name, Data: data})
		})
		if err = sendError(err); err == nil {
			vm, err = stream.CloseAndRecv()
		}
		return err
	})
	return vm, err
}

// each visits a stream's messages until it ends.
func each[T any](stream interface{ Recv() (*T, error) }, visit func(*T) error) error {
	for {
		message, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := visit(message); err != nil {
			return err
		}
	}
}

// parts sends all that a reader has, in at least one part. Each is in the buffer, and valid only during its send.
func parts(r io.Reader, buffer []byte, send func([]byte) error) error {
	for {
		// Not io.ReadFull, which cannot tell a short last part from a reader that failed with ErrUnexpectedEOF.
		var n int
		var err error
		for n < len(buffer) && err == nil {
			var more int
			more, err = r.Read(buffer[n:])
			n += more
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if sendErr := send(buffer[:n]); sendErr != nil || err != nil {
			return sendErr
		}
	}
}
