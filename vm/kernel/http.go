package kernel

import (
	"context"
	"errors"
	"fmt"
	"io"

	"dormouse/proto/checkpoint"
	"dormouse/vm/linux"
	"dormouse/vm/network"
)

const (
	// maxExchanges keeps one VM from using up its server's sockets.
	maxExchanges = 256
	// exchangeBuffer is how far either side may run ahead of the other.
	exchangeBuffer = 64 << 10
	// exchangeCharge covers both buffers, both heads and the transport's own state.
	exchangeCharge = 2*exchangeBuffer + 2*network.MaxHead
)

// An exchange is an HTTP request and its response, as a descriptor:
//
//	guest ── write ─▶ upload ───▶ transport ─▶ the outside world
//	guest ◀─ read ─── download ◀─ transport ◀─┘
//
// A goroutine carries it (see carry), which no checkpoint can hold. So one that
// is in flight is saved as reset, and the outside world is never asked twice.
type exchange struct {
	defaults
	k       *Kernel
	request *network.Request // nil unless it is in flight
	cancel  context.CancelFunc
	changed Queue

	upload, download Log
	uploaded         bool // the guest has ended the body

	// Once it has landed, these say why it failed, if it did. The guest meets the
	// error after what is in download.
	errno linux.Errno
	cause string
}

// SetAllowedHosts replaces the allow-list, and cuts any request that it now forbids.
func (k *Kernel) SetAllowedHosts(hosts []string) {
	k.config.AllowedHosts = hosts
	for x := range k.exchanges {
		if err := k.permit(x.request); err != nil {
			x.land(err)
		}
	}
}

func (k *Kernel) permit(request *network.Request) error {
	switch host := request.URL.Hostname(); {
	case !network.Allowed(k.config.AllowedHosts, request.URL):
		return network.Refusal(fmt.Sprintf("%s is not on this VM's allow-list: run `dormouse allow %s %s`, or add it under Network on the page", host, k.config.Hostname, host))
	case k.config.Network == nil:
		return network.Refusal("this VM has no network")
	}
	return nil
}

func (k *Kernel) openExchange(x *exchange, flags uint32) *File {
	x.k = k
	k.adjust(exchangeCharge)
	k.lastAnonymous++
	return k.newFile(k.anonymous.Anonymous(k.lastAnonymous, linux.S_IFSOCK|0o600), x, flags&linux.O_NONBLOCK|linux.O_RDWR)
}

// launch sends the request, or fails it: even a refusal is read from the descriptor.
func (x *exchange) launch(head string) {
	k := x.k
	request, err := network.ParseHead(head)
	if err != nil {
		x.errno, x.cause = linux.EINVAL, err.Error()
		return
	}
	if err = k.permit(request); err == nil && len(k.exchanges) >= maxExchanges {
		err = network.Refusal(fmt.Sprintf("a VM may have only %d requests in flight", maxExchanges))
	}
	if err != nil {
		x.errno, x.cause = linux.EACCES, err.Error()
		return
	}
	ctx, cancel := context.WithCancel(k.ctx)
	x.request, x.cancel, x.uploaded = request, cancel, request.Length == 0
	if !x.uploaded {
		request.Body = uploadReader{ctx, x}
	}
	k.exchanges[x] = true
	k.Affect()
	k.goroutines.Go(func() {
		defer k.Contain(nil)
		err := x.carry(ctx, request)
		_ = k.Do(k.ctx, func(*Waiter) error { // if the kernel has stopped, there is nobody to tell
			x.land(err)
			return nil
		})
	})
}

// carry runs outside the lock, for as long as the request is in flight.
func (x *exchange) carry(ctx context.Context, request *network.Request) error {
	if !request.Safe() {
		// After this, no moment that the VM can come back as has the request still to send.
		var mark uint64
		if err := x.k.Do(ctx, func(w *Waiter) error { return x.k.Sync(w, &mark) }); err != nil {
			return network.Unreachable("the request was not sent, because the VM could not be saved first: " + err.Error())
		}
	}
	response, err := x.k.config.Network.RoundTrip(ctx, request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	download := downloadWriter{ctx, x}
	if _, err = download.Write(response.Head()); err == nil {
		_, err = io.Copy(download, response.Body)
	}
	return err
}

// land ends the flight, unless it has ended.
func (x *exchange) land(err error) {
	if x.request == nil {
		return
	}
	if _, refused := errors.AsType[network.Refusal](err); refused {
		x.errno, x.cause = linux.EACCES, err.Error()
	} else if _, unsent := errors.AsType[network.Unreachable](err); unsent {
		x.errno, x.cause = linux.ECONNREFUSED, err.Error()
	} else if err != nil {
		x.errno, x.cause = linux.ECONNRESET, "connection reset: "+err.Error()
	}
	x.cancel()
	x.request = nil
	x.upload.Trim(x.upload.End())
	delete(x.k.exchanges, x)
	x.changed.Wake()
	x.k.Touch()
}

type uploadReader struct {
	ctx context.Context
	x   *exchange
}

func (r uploadReader) Read(b []byte) (n int, err error) {
	x := r.x
	err = x.k.Do(r.ctx, func(w *Waiter) error {
		switch {
		case x.request == nil:
			return context.Canceled
		case x.upload.Len() > 0:
			n = copy(b, x.upload.view(x.upload.Start()))
			x.upload.Trim(x.upload.Start() + uint64(n))
			x.changed.Wake()
			return nil
		case !x.uploaded:
			return w.On(&x.changed)
		case int64(x.upload.End()) < x.request.Length:
			return errors.New("the body is shorter than its Content-Length")
		}
		return io.EOF
	})
	return n, err
}

type downloadWriter struct {
	ctx context.Context
	x   *exchange
}

func (d downloadWriter) Write(b []byte) (n int, err error) {
	x := d.x
	err = x.k.Do(d.ctx, func(w *Waiter) error {
		if x.request == nil {
			return context.Canceled
		}
		if room := min(len(b)-n, int(exchangeBuffer-x.download.Len())); room > 0 {
			x.download.Append(b[n : n+room])
			n += room
			x.changed.Wake()
		}
		if n < len(b) {
			return w.On(&x.changed)
		}
		return nil
	})
	return n, err
}

func (x *exchange) read(p *Process, _ *File, dst *span) error {
	switch {
	case x.download.Len() > 0 || dst.left == 0:
		x.download.drain(dst)
		x.changed.Wake()
	case x.request != nil:
		return p.waiter.On(&x.changed)
	case x.errno != 0:
		return x.errno
	}
	return nil
}

func (x *exchange) accepting() bool { return x.request != nil && !x.uploaded }

func (x *exchange) write(p *Process, _ *File, src *span) error {
	for src.left > 0 {
		room := exchangeBuffer - x.upload.Len()
		switch {
		case !x.accepting():
			return linux.EPIPE
		case room == 0:
			return p.waiter.On(&x.changed)
		case x.request.Length > 0:
			room = min(room, x.request.Length-int64(x.upload.End()))
		}
		x.upload.fill(src, room)
		x.uploaded = int64(x.upload.End()) == x.request.Length
		x.changed.Wake()
	}
	return nil
}

func (x *exchange) poll(w *Waiter, _ *File) (events uint16) {
	w.watch(&x.changed)
	if x.download.Len() > 0 || x.request == nil {
		events |= linux.POLLIN
	}
	if x.upload.Len() < exchangeBuffer || !x.accepting() {
		events |= linux.POLLOUT
	}
	return events
}

func (x *exchange) close(k *Kernel, _ *File) {
	x.land(context.Canceled)
	k.adjust(-exchangeCharge)
}

func (x *exchange) save(c *Capture, saved *checkpoint.File) {
	landed := &checkpoint.Exchange{Response: x.download.Save(&c.Links), Errno: uint32(x.errno), Cause: []byte(x.cause[:min(len(x.cause), network.MaxHead)])}
	if x.request != nil {
		landed.Errno, landed.Cause = uint32(linux.ECONNRESET), []byte("connection reset: the VM was restored while the request was in flight")
	}
	saved.Object = &checkpoint.File_Exchange{Exchange: landed}
}

func (r *Restored) exchange(saved *checkpoint.Exchange, flags uint32) *File {
	const maxErrno = 133
	r.check(saved.Errno <= maxErrno && len(saved.Cause) <= 2*network.MaxHead, "a request's error is malformed")
	return r.openExchange(&exchange{download: r.log(saved.Response, exchangeBuffer), errno: linux.Errno(saved.Errno), cause: string(saved.Cause)}, flags)
}
