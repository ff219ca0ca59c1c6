package kernel

import (
	"bytes"
	"errors"
	"strings"

	"dormouse/vm/blob"
	"dormouse/vm/fs"
	"dormouse/vm/linux"
)

const (
	// maxInterpreters is how many scripts may name each other with #!, as on Linux.
	maxInterpreters = 4
	maxShebang      = 256
	maxName         = 15
)

// A startBlock is a program's arguments and environment, laid out as the guest
// ABI says. It never changes, so forks share it.
type startBlock struct {
	data []byte
	ref  *blob.Ref // once it has been captured
}

const startHeader = 8

func newStartBlock(argv, env []string) *startBlock {
	data := le.AppendUint32(le.AppendUint32(nil, uint32(len(argv))), uint32(len(env)))
	for _, list := range [][]string{argv, env} {
		for _, s := range list {
			data = append(append(data, s...), 0)
		}
	}
	return &startBlock{data: data}
}

// restoreStartBlock checks that a block holds as many strings as it says.
func restoreStartBlock(data []byte, ref *blob.Ref) (*startBlock, error) {
	if len(data) <= startHeader || data[len(data)-1] != 0 ||
		int64(le.Uint32(data))+int64(le.Uint32(data[4:])) != int64(bytes.Count(data[startHeader:], []byte{0})) {
		return nil, blob.ErrCorrupt
	}
	return &startBlock{data, ref}, nil
}

// lists returns the arguments and the environment, each string with its NUL.
func (b *startBlock) lists() (argv, env []byte) {
	all, end := b.data[startHeader:], 0
	for range le.Uint32(b.data) {
		end += bytes.IndexByte(all[end:], 0) + 1
	}
	return all[:end], all[end:]
}

// An invocation is a program that is ready to start.
type invocation struct {
	name       string
	executable *fs.Inode
	program    *program
	arguments  *startBlock
}

// prepare finds and compiles what a path runs. The caller must pass the result
// to become or release its program.
func (k *Kernel) prepare(w *Waiter, cwd *fs.Inode, path string, argv, env []string) (*invocation, error) {
	name := path[strings.LastIndexByte(path, '/')+1:]
	if len(argv) == 0 {
		argv = []string{""}
	}
	for depth := range maxInterpreters + 1 {
		file, err := k.Files.Find(cwd, path, fs.Always)
		if errors.Is(err, linux.ENOENT) && depth > 0 && strings.HasSuffix(path, "\r") {
			return nil, &badExecutable{linux.ENOENT, "its #! line ends in a carriage return: save it with Unix line endings"}
		} else if err != nil {
			return nil, err
		}
		if !file.IsRegular() || file.Permit(linux.X_OK) != nil {
			return nil, linux.EACCES
		}
		if err := file.Busy(fs.Executing); err != nil {
			return nil, err
		}
		prog := k.compiled(file)
		if prog == nil {
			head, err := file.View(0)
			if err != nil {
				return nil, err
			}
			if !isWasm(head) {
				interpreter, err := parseShebang(head)
				if err != nil {
					return nil, err
				}
				argv, path = append(append(interpreter, path), argv[1:]...), interpreter[0]
				continue
			}
			if prog, err = k.program(w, file); errors.Is(err, errBusy) {
				return nil, errCompiling
			} else if err != nil {
				return nil, err
			}
		}
		return &invocation{name[:min(len(name), maxName)], file, prog, newStartBlock(argv, env)}, nil
	}
	return nil, linux.ELOOP
}

// parseShebang returns a script's interpreter and its one argument, if any.
func parseShebang(head []byte) ([]string, error) {
	line, _, _ := bytes.Cut(head[:min(len(head), maxShebang)], []byte("\n"))
	line, _, _ = bytes.Cut(line, []byte{0})
	if bytes.HasPrefix(line, []byte("\ufeff#!")) {
		return nil, &badExecutable{linux.ENOEXEC, "a byte-order mark hides its #! line: save it without one"}
	}
	rest, ok := strings.CutPrefix(string(line), "#!")
	if rest = strings.Trim(rest, " \t"); !ok || rest == "" {
		return nil, linux.ENOEXEC
	}
	if end := strings.IndexAny(rest, " \t"); end >= 0 {
		return []string{rest[:end], strings.TrimLeft(rest[end:], " \t")}, nil
	}
	return []string{rest}, nil
}

func (inv *invocation) size() int64 {
	return spaceSize(inv.program, inv.program.Layout().Pages, inv.arguments)
}

// execute replaces the process's program.
func (p *Process) execute(path string, argv, env []string) error {
	k := p.k
	inv, err := k.prepare(&p.waiter, p.cwd, path, argv, env)
	if bad, ok := errors.AsType[*badExecutable](err); ok {
		p.complain(path + ": " + bad.Error())
	} else if errors.Is(err, errCompiling) {
		// No handler outlives execve, so a signal that would end the new program need not wait for it.
		if info, ok := p.signals.take(^(p.signals.blocked | linux.IgnoredByDefault | linux.StopsByDefault)); ok {
			p.end(linux.Killed(info.Signal))
			return errAgain
		}
	}
	if err != nil {
		return err
	}
	growth := inv.size()
	if p.vforkParent == nil {
		growth -= p.space.charged
	}
	if err := k.afford(growth); err != nil {
		k.host.programs.release(inv.program)
		return err
	}
	p.become(inv)
	return nil
}

// become is execve's point of no return.
func (p *Process) become(inv *invocation) {
	// The new space takes hold of the executable before the old one lets go of it.
	next := p.k.newSpace(inv.executable, inv.arguments, inv.program)
	p.leaveSpace()
	p.space, p.name, p.hasExecuted = next, inv.name, true
	for fd, d := range p.descriptors {
		if d.closeOnExec {
			_ = p.close(fd) // it is open
		}
	}
	p.signals.resetHandlers()
	if inv.program.wasi {
		p.preopen()
	}
	if p.terminal != nil {
		p.terminal.Changed.Wake()
	}
}
