package kernel

import (
	"dormouse/vm/linux"
	"dormouse/vm/network"
)

func sysHTTPOpen(p *Process, a args) (int64, error) {
	size, flags := a.u32(1), a.u32(2)
	switch {
	case flags&^(linux.O_CLOEXEC|linux.O_NONBLOCK) != 0:
		return 0, linux.EINVAL
	case size > network.MaxHead:
		return 0, linux.E2BIG
	}
	head := make([]byte, size)
	if err := p.copyIn(a.u32(0), head); err != nil {
		return 0, err
	}
	fd, err := p.freeDescriptor(0)
	if err != nil {
		return 0, err
	}
	if err := p.k.afford(exchangeCharge + fileOverhead); err != nil {
		return 0, err
	}
	x := new(exchange)
	p.install(fd, p.k.openExchange(x, flags), flags&linux.O_CLOEXEC != 0)
	x.launch(string(head))
	return int64(fd), nil
}

func (p *Process) exchange(fd int) (*exchange, error) {
	f, err := p.file(fd)
	if err != nil {
		return nil, err
	}
	if x, ok := f.object.(*exchange); ok {
		return x, nil
	}
	return nil, linux.ENOTSOCK
}

func sysHTTPEnd(p *Process, a args) (int64, error) {
	x, err := p.exchange(a.int(0))
	if err == nil {
		x.uploaded = true
		x.changed.Wake()
	}
	return 0, err
}

func sysHTTPError(p *Process, a args) (int64, error) {
	x, err := p.exchange(a.int(0))
	if err != nil {
		return 0, err
	}
	text := x.cause[:min(uint32(len(x.cause)), a.u32(2))]
	return int64(len(text)), p.copyOut(a.u32(1), []byte(text))
}
