package kernel

import (
	"bytes"
	"math"

	"dormouse/vm/linux"
)

// WASI preview 1 is a second spelling of the same kernel calls. Its descriptors
// are the process's own, and it has no rights beyond their access modes.
const wasiModule = "wasi_snapshot_preview1"

func init() {
	notSocket := func(*Process, args) error { return linux.ENOTSOCK }
	abis[wasiModule] = map[string]handler{"proc_exit": sysExit}
	for name, call := range map[string]wasiCall{
		"args_get":                wasiList(wasiArguments, storeList),
		"args_sizes_get":          wasiList(wasiArguments, storeListSize),
		"environ_get":             wasiList(wasiEnvironment, storeList),
		"environ_sizes_get":       wasiList(wasiEnvironment, storeListSize),
		"clock_res_get":           wasiClockResGet,
		"clock_time_get":          wasiClockTimeGet,
		"poll_oneoff":             wasiPollOneoff,
		"proc_raise":              func(*Process, args) error { return linux.ENOSYS },
		"random_get":              sameAs(sysGetrandom),
		"sched_yield":             sameAs(sysSchedYield),
		"fd_advise":               sameAs(sysFadvise64),
		"fd_allocate":             wasiAllocate,
		"fd_close":                sameAs(sysClose),
		"fd_datasync":             sameAs(sysFsync),
		"fd_sync":                 sameAs(sysFsync),
		"fd_fdstat_get":           wasiFdstatGet,
		"fd_fdstat_set_flags":     wasiFdstatSetFlags,
		"fd_fdstat_set_rights":    func(*Process, args) error { return linux.EOPNOTSUPP },
		"fd_filestat_get":         sameAs(onFile(wasiStat)),
		"fd_filestat_set_size":    sameAs(sysFtruncate),
		"fd_filestat_set_times":   sameAs(onFile(wasiSetTimes)),
		"fd_read":                 storing32(3, transferring(reads, vectorBuffer, false)),
		"fd_write":                storing32(3, transferring(writes, vectorBuffer, false)),
		"fd_pread":                storing32(4, transferring(reads, vectorBuffer, true)),
		"fd_pwrite":               storing32(4, transferring(writes, vectorBuffer, true)),
		"fd_prestat_get":          wasiPrestatGet,
		"fd_prestat_dir_name":     wasiPrestatDirName,
		"fd_readdir":              storing32(4, wasiReaddir),
		"fd_renumber":             wasiRenumber,
		"fd_seek":                 wasiSeek,
		"fd_tell":                 func(p *Process, a args) error { return wasiSeek(p, args{a[0], 0, linux.SEEK_CUR, a[1]}) },
		"path_create_directory":   wasiCreateDirectory,
		"path_filestat_get":       wasiOnPath(wasiStat),
		"path_filestat_set_times": wasiOnPath(wasiSetTimes),
		"path_link":               wasiLink,
		"path_open":               storing32(8, wasiOpen),
		"path_readlink":           storing32(5, wasiReadlink),
		"path_remove_directory":   wasiRemoveDirectory,
		"path_rename":             wasiRename,
		"path_symlink":            wasiSymlink,
		"path_unlink_file":        wasiUnlinkFile,
		"sock_accept":             notSocket,
		"sock_recv":               notSocket,
		"sock_send":               notSocket,
		"sock_shutdown":           notSocket,
	} {
		abis[wasiModule][name] = call.handler
	}
}

// A wasiCall puts its results in memory, and returns only an error.
type wasiCall func(*Process, args) error

func (call wasiCall) handler(p *Process, a args) (int64, error) {
	err := p.waiter.load(call(p, a))
	if err == nil || isWaiting(err) {
		return 0, err
	}
	return int64(wasiErrno(errnoOf(err))), nil
}

// sameAs is a call whose arguments are those of a Linux one.
func sameAs(h handler) wasiCall {
	return func(p *Process, a args) error {
		_, err := h(p, a)
		return err
	}
}

// storing32 is a call whose result goes to the address in one of its arguments.
func storing32(index int, h handler) wasiCall {
	return func(p *Process, a args) error {
		result, err := h(p, a)
		if err != nil {
			return err
		}
		return p.copyOut(a.u32(index), le.AppendUint32(p.scratch[:0], uint32(result)))
	}
}

var wasiErrnos = map[linux.Errno]uint16{
	linux.E2BIG: 1, linux.EACCES: 2, linux.EAFNOSUPPORT: 5, linux.EAGAIN: 6, linux.EBADF: 8, linux.EBUSY: 10,
	linux.ECHILD: 12, linux.ECONNRESET: 15, linux.EDEADLK: 16, linux.EEXIST: 20, linux.EFAULT: 21, linux.EFBIG: 22,
	linux.EINTR: 27, linux.EINVAL: 28, linux.EIO: 29, linux.EISDIR: 31, linux.ELOOP: 32, linux.EMFILE: 33,
	linux.EMLINK: 34, linux.ENAMETOOLONG: 37, linux.ENFILE: 41, linux.ENODEV: 43, linux.ENOENT: 44, linux.ENOEXEC: 45,
	linux.ENOLCK: 46, linux.ENOMEM: 48, linux.ENOSPC: 51, linux.ENOSYS: 52, linux.ENOTDIR: 54, linux.ENOTEMPTY: 55,
	linux.ENOTSOCK: 57, linux.EOPNOTSUPP: 58, linux.ENOTTY: 59, linux.ENXIO: 60, linux.EOVERFLOW: 61, linux.EPERM: 63,
	linux.EPIPE: 64, linux.ERANGE: 68, linux.EROFS: 69, linux.ESPIPE: 70, linux.ESRCH: 71, linux.ETXTBSY: 74, linux.EXDEV: 75,
}

func wasiErrno(errno linux.Errno) uint16 {
	if number, known := wasiErrnos[errno]; known {
		return number
	}
	return wasiErrnos[linux.EIO]
}

func wasiArguments(p *Process) []byte {
	argv, _ := p.startLists()
	return argv
}

// wasiEnvironment has a true PWD, which is where Go's runtime finds its folder.
func wasiEnvironment(p *Process) []byte {
	_, env := p.startLists()
	list := []byte("PWD=" + p.cwd.Path() + "\x00")
	for variable := range bytes.SplitAfterSeq(env, []byte{0}) {
		if !bytes.HasPrefix(variable, []byte("PWD=")) {
			list = append(list, variable...)
		}
	}
	return list
}

func wasiList(list func(*Process) []byte, store func(*Process, []byte, args) error) wasiCall {
	return func(p *Process, a args) error { return store(p, list(p), a) }
}

func storeListSize(p *Process, list []byte, a args) error {
	if err := p.store(a.u32(0), uint32(bytes.Count(list, []byte{0}))); err != nil {
		return err
	}
	return p.store(a.u32(1), uint32(len(list)))
}

func storeList(p *Process, list []byte, a args) error {
	var pointers []byte
	for at := 0; at < len(list); at += bytes.IndexByte(list[at:], 0) + 1 {
		pointers = le.AppendUint32(pointers, a.u32(1)+uint32(at))
	}
	if err := p.copyOut(a.u32(0), pointers); err != nil {
		return err
	}
	return p.copyOut(a.u32(1), list)
}

func wasiClockResGet(p *Process, a args) error {
	if _, err := p.clock(a.int(0)); err != nil {
		return err
	}
	return p.store(a.u32(1), uint64(1))
}

func wasiClockTimeGet(p *Process, a args) error {
	now, err := p.clock(a.int(0))
	if err != nil {
		return err
	}
	return p.store(a.u32(2), now)
}

// A wasiSubscription is to a clock, or with another kind to a descriptor.
type wasiSubscription struct {
	UserData uint64
	Kind     uint8
	_        [7]byte
	Subject  int32
	_        int32
	Timeout  uint64
	_        uint64
	Absolute uint16
	_        [6]byte
}

type wasiEvent struct {
	UserData uint64
	Errno    uint16
	Kind     uint8
	_        [5]byte
	Bytes    uint64
	HungUp   uint16
	_        [6]byte
}

func wasiPollOneoff(p *Process, a args) error {
	const clockEvent, readEvent = 0, 1
	if a.u32(2) == 0 || uint64(a.u32(2)) > 2*uint64(p.maxDescriptors()) {
		return linux.EINVAL
	}
	subscriptions := make([]wasiSubscription, a.u32(2))
	if err := p.load(a.u32(0), subscriptions); err != nil {
		return err
	}
	// There may be several timeouts, so what is remembered is when they started.
	if p.deadline == 0 {
		p.deadline = p.k.Now()
	}
	var events []wasiEvent
	for _, s := range subscriptions {
		event, wanted := wasiEvent{UserData: s.UserData, Kind: s.Kind}, uint16(linux.POLLOUT)
		if s.Kind == clockEvent {
			from, err := p.k.epoch(int(s.Subject))
			if s.Absolute&1 == 0 {
				from = p.deadline
			}
			if due := from + int64(min(s.Timeout, uint64(math.MaxInt64-from))); err != nil {
				event.Errno = wasiErrno(linux.EINVAL)
			} else if p.k.Now() < due {
				p.waiter.Until(due)
				continue
			}
			events = append(events, event)
			continue
		}
		if s.Kind == readEvent {
			wanted = linux.POLLIN
		}
		switch ready := p.ready(int(s.Subject)); {
		case ready&linux.POLLNVAL != 0:
			event.Errno = wasiErrno(linux.EBADF)
		case ready&wanted != 0:
			event.Bytes = 1
		case ready&(linux.POLLHUP|linux.POLLERR) != 0:
			event.HungUp = 1
		default:
			continue
		}
		events = append(events, event)
	}
	if len(events) == 0 {
		return errBlocked
	}
	if err := p.store(a.u32(1), events); err != nil {
		return err
	}
	return p.store(a.u32(3), uint32(len(events)))
}
