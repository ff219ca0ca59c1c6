package kernel

import (
	"cmp"
	"slices"
	"strings"

	"dormouse/vm/fs"
	"dormouse/vm/linux"
)

// The image's rg and fd were built for agentOS, whose C library adds private
// imports to WASI. These are the ones that they use, and no more of a promise.
func init() {
	refuse := func(errno linux.Errno) handler {
		return wasiCall(func(*Process, args) error { return errno }).handler
	}
	unknown := func(*Process, args) (int64, error) { return -1, nil } // it then uses WASI's figure
	fcntl := func(command uint64) handler {
		return func(p *Process, a args) (int64, error) { return sysFcntl(p, args{a[0], command, a[1]}) }
	}
	dup := func(p *Process, a args) (int64, error) { return p.duplicate(a.int(0), 0, false) }

	abis["host_user"] = map[string]handler{"isatty": storing32(1, agentIsatty).handler}
	abis["host_fs"] = map[string]handler{
		"fd_mode":         agentFileMode,
		"path_mode":       agentPathMode,
		"fd_owner":        agentOwner(1).handler,
		"path_owner":      agentOwner(4).handler,
		"fd_size":         unknown,
		"path_size":       unknown,
		"fd_blocks":       unknown,
		"path_blocks":     unknown,
		"open_tmpfile":    refuse(linux.ENOSYS),
		"set_open_direct": refuse(linux.ENOSYS),
		"set_open_mode":   refuse(linux.ENOSYS),
	}
	abis["host_net"] = map[string]handler{
		"net_poll": storing32(3, agentPoll).handler,
		"net_recv": refuse(linux.ENOTSOCK),
		"net_send": refuse(linux.ENOTSOCK),
	}
	abis["host_process"] = map[string]handler{
		"fd_dup":              storing32(1, dup).handler,
		"fd_dup_min":          storing32(2, fcntl(linux.F_DUPFD)).handler,
		"fd_getfd":            storing32(1, fcntl(linux.F_GETFD)).handler,
		"fd_setfd":            sameAs(fcntl(linux.F_SETFD)).handler,
		"fd_pipe":             wasiCall(agentPipe).handler,
		"fd_record_lock":      refuse(linux.ENOSYS),
		"proc_signal_mask_v2": wasiCall(agentSignalMask).handler,
		"proc_spawn_v3":       wasiCall(agentSpawn).handler,
		"proc_waitpid_v2":     wasiCall(agentWait).handler,
	}

	for _, name := range []string{"fd_prestat_get", "fd_prestat_dir_name", "fd_fdstat_get", "path_filestat_get", "path_open", "path_readlink"} {
		plain := abis[wasiModule][name]
		abis[wasiModule][name] = func(p *Process, a args) (int64, error) {
			a[0] = uint64(agentDescriptor(a.int(0)))
			return plain(p, a)
		}
	}
}

// agentOS tags the descriptors of preopened folders. It takes the first for the
// working folder, and asks for absolute paths under the last.
const (
	agentCwdFD  = 1<<30 | 3
	agentRootFD = 1<<30 | 4
)

func agentDescriptor(fd int) int {
	switch fd {
	case agentCwdFD:
		return wasiCwdFD
	case agentRootFD:
		return wasiRootFD
	}
	return fd
}

func agentIsatty(p *Process, a args) (int64, error) {
	f, err := p.file(a.int(0))
	if err != nil {
		return 0, err
	}
	if _, is := f.object.(slave); is {
		return 1, nil
	}
	return 0, nil
}

// agentFileMode and agentPathMode answer 0 for any failure.
func agentFileMode(p *Process, a args) (int64, error) {
	if f, err := p.file(a.int(0)); err == nil {
		return int64(f.inode.Mode), nil
	}
	return 0, nil
}

func agentPathMode(p *Process, a args) (int64, error) {
	dir, dirErr := p.file(agentDescriptor(a.int(0)))
	path, pathErr := p.wasiString(a.u32(1), a.u32(2))
	if dirErr != nil || pathErr != nil {
		return 0, nil
	}
	n, err := p.k.Files.Find(dir.inode, path, followUnless(a.u32(3) == 0))
	if err == nil {
		return int64(n.Mode), nil
	}
	if isErrno(err) {
		return 0, nil
	}
	return 0, err
}

// storeEach puts values at the addresses in successive arguments.
func (p *Process) storeEach(addresses args, values ...int32) error {
	for i, value := range values {
		if err := p.store(addresses.u32(i), value); err != nil {
			return err
		}
	}
	return nil
}

func agentOwner(first int) wasiCall {
	return func(p *Process, a args) error { return p.storeEach(a[first:], userID, userID) }
}

func agentPipe(p *Process, a args) error {
	if a.u32(1) != a.u32(0)+4 {
		return linux.EINVAL
	}
	_, err := sysPipe2(p, args{a[0], 0})
	return err
}

func agentSignalMask(p *Process, a args) error {
	const onlyRead = 3
	if a.int(0) != onlyRead {
		return linux.ENOSYS
	}
	return p.storeEach(a[3:], int32(p.signals.blocked), int32(p.signals.blocked>>32))
}

// agentPoll waits, for ever, for output from a child.
func agentPoll(p *Process, a args) (count int64, _ error) {
	var pipes [2]struct {
		FD            int32
		Wanted, Ready uint16
	}
	if a.int(1) != len(pipes) || a.int(2) != -1 {
		return 0, linux.ENOSYS
	}
	if err := p.load(a.u32(0), &pipes); err != nil {
		return 0, err
	}
	for i := range pipes {
		if pipes[i].Ready = 0; p.ready(int(pipes[i].FD)) != 0 {
			pipes[i].Ready = pipes[i].Wanted
			count++
		}
	}
	if count == 0 {
		return 0, errBlocked
	}
	return count, p.store(a.u32(0), &pipes)
}

func agentWait(p *Process, a args) error {
	child, status, err := p.waitFor(p.selection(int32(a[0])), linux.WEXITED)
	if err != nil {
		return err
	}
	return p.storeEach(a[2:], int32(status>>8), int32(status&0x7f), child.pid, 0)
}

// agentSpawn has seventeen arguments, which come two to a word.
func agentSpawn(p *Process, a args) error {
	const argv, env, actions, folder, result = 1, 2, 3, 4, 8
	var texts [folder + 1]string
	for i := range texts {
		if int64(a[i]>>32) > p.k.config.Limits.ArgumentBytes {
			return linux.E2BIG
		}
		text := make([]byte, a[i]>>32)
		if err := p.copyIn(a.u32(i), text); err != nil {
			return err
		}
		texts[i] = string(text)
	}
	descriptors, err := p.agentRedirect([]byte(texts[actions]))
	if err != nil {
		return err
	}
	cwd, err := p.k.Files.Find(p.cwd, cmp.Or(texts[folder], ".")+"/.", fs.Always)
	if err != nil {
		return err
	}
	split := func(list string) []string { return strings.Split(strings.TrimSuffix(list, "\x00"), "\x00") }
	command := Command{Argv: split(texts[argv]), Env: split(texts[env])}
	if argumentSize(command.Argv)+argumentSize(command.Env) > p.k.config.Limits.ArgumentBytes {
		return linux.E2BIG
	}
	inv, err := p.k.search(&p.waiter, cwd, command)
	if err != nil {
		return err
	}
	if err := p.admitChild(inv.size()); err != nil {
		p.k.host.programs.release(inv.program)
		return err
	}
	child := p.beget(cwd, descriptors)
	child.become(inv)
	child.answer(0)
	child.start()
	return p.store(a.u32(result), child.pid)
}

// agentRedirect returns the process's descriptors as a list of actions would leave them.
func (p *Process) agentRedirect(actions []byte) ([]descriptor, error) {
	const size, closing, duplicating = 24, 1, 2
	table := slices.Clone(p.descriptors)
	for ; len(actions) >= size; actions = actions[size:] {
		kind, fd, from := le.Uint32(actions), int64(le.Uint32(actions[4:])), int64(le.Uint32(actions[8:]))
		switch {
		case kind != closing && kind != duplicating:
			return nil, linux.ENOSYS
		case max(fd, from) >= int64(len(table)):
			return nil, linux.EBADF
		case kind == closing:
			table[fd] = descriptor{}
		default:
			table[fd] = descriptor{file: table[from].file}
		}
	}
	return table, nil
}
