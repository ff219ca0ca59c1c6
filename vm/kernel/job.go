package kernel

import (
	"errors"
	"path"
	"strings"

	"dormouse/vm/fs"
	"dormouse/vm/linux"
	"dormouse/vm/status"
)

// A Job is a process that the host started, with all its descendants. No process
// can leave it, whatever it does with groups and sessions.
type Job struct {
	// Ended is called when the leader has exited. It is not saved.
	Ended func()
	// Changed is woken when any of its processes exits.
	Changed Queue

	k       *Kernel
	leader  int32
	status  *linux.WaitStatus
	members int
}

// Status returns how the leader ended, if it has.
func (j *Job) Status() (linux.WaitStatus, bool) {
	if j.status == nil {
		return 0, false
	}
	return *j.status, true
}

// Alive reports whether any of its processes is.
func (j *Job) Alive() bool { return j.members > 0 }

// Kill ends all of its processes.
func (j *Job) Kill() {
	for _, p := range j.k.processes {
		if p.job == j {
			p.raise(linux.SIGKILL)
		}
	}
	j.k.Affect()
}

// Signal sends a signal to the leader's process group.
func (j *Job) Signal(signal linux.Signal) {
	j.k.signalGroup(j.leader, signal)
	j.k.Affect()
}

func (p *Process) join(j *Job) {
	p.job = j
	j.members++
}

func (j *Job) leave(p *Process) {
	if j.members--; p.pid == j.leader && j.status == nil {
		if j.status = new(p.status); j.Ended != nil {
			j.Ended()
		}
	}
	j.Changed.Wake()
}

// A Command describes a job.
type Command struct {
	Argv, Env []string
	// Dir is absolute.
	Dir string
	// Connect is called once nothing else can fail, and returns what the job is
	// to have as its standard input, output and error.
	Connect func() Stdio
}

// Stdio is either a terminal, which becomes the job's controlling one, or
// pipes. With no pipe for input, that is /dev/null.
type Stdio struct {
	Terminal              *Terminal
	Input, Output, Errors *Pipe
}

// Start starts a job in a new session. Its errors are meant for the API's caller.
func (k *Kernel) Start(w *Waiter, c Command) (*Job, error) {
	if size := argumentSize(c.Argv) + argumentSize(c.Env); size > k.config.Limits.ArgumentBytes {
		return nil, Exhausted("argument_bytes", k.config.Limits.ArgumentBytes)
	}
	cwd, err := k.Files.Find(k.Files.Root, c.Dir+"/.", fs.Always)
	if err != nil {
		return nil, Explain(err, "cannot work in %q", c.Dir)
	}
	inv, err := k.search(w, cwd, c)
	if err != nil {
		return nil, Explain(err, "cannot run %q", c.Argv[0])
	}
	if err := k.admit(inv.size()); err != nil {
		k.host.programs.release(inv.program)
		return nil, k.explainRefusal(err, inv.size()+processOverhead)
	}

	p := k.allocate()
	p.group, p.session, p.inheritance = p.pid, p.pid, k.firstInheritance()
	job := &Job{k: k, leader: p.pid}
	p.join(job)
	p.chdir(cwd)
	for fd, f := range k.openStdio(p, c.Connect()) {
		p.install(fd, f, false)
	}
	p.become(inv)
	p.answer(0)
	p.start()
	k.Touch()
	return job, nil
}

// argumentSize counts as Linux does: each string, its NUL and its pointer.
func argumentSize(list []string) (size int64) {
	for _, s := range list {
		size += int64(len(s)) + 5
	}
	return size
}

// search looks a command up on its PATH, as execvp does.
func (k *Kernel) search(w *Waiter, cwd *fs.Inode, c Command) (*invocation, error) {
	if strings.Contains(c.Argv[0], "/") {
		return k.prepare(w, cwd, c.Argv[0], c.Argv, c.Env)
	}
	var dirs string
	for _, variable := range c.Env {
		if value, ok := strings.CutPrefix(variable, "PATH="); ok {
			dirs = value
		}
	}
	failure := linux.ENOENT
	for dir := range strings.SplitSeq(dirs, ":") {
		inv, err := k.prepare(w, cwd, path.Clean(dir)+"/"+c.Argv[0], c.Argv, c.Env)
		switch {
		case !isErrno(err): // a badExecutable too has been found, whatever errno it wraps
			return inv, err
		case errors.Is(err, linux.EACCES):
			failure = linux.EACCES
		case !errors.Is(err, linux.ENOENT) && !errors.Is(err, linux.ENOTDIR):
			return nil, err
		}
	}
	return nil, failure
}

func (k *Kernel) firstInheritance() inheritance {
	first := inheritance{umask: 0o022}
	for i := range first.limits {
		first.limits[i] = linux.Rlimit{Soft: linux.RLIM_INFINITY, Hard: linux.RLIM_INFINITY}
	}
	fixed := func(resource int, limit int64) {
		first.limits[resource] = linux.Rlimit{Soft: uint64(limit), Hard: uint64(limit)}
	}
	fixed(linux.RLIMIT_STACK, 8<<20)
	fixed(linux.RLIMIT_NPROC, k.config.Limits.Processes)
	fixed(linux.RLIMIT_NOFILE, k.config.Limits.Descriptors)
	first.limits[linux.RLIMIT_CORE].Soft = 0
	return first
}

func (k *Kernel) openStdio(p *Process, stdio Stdio) [3]*File {
	if t := stdio.Terminal; t != nil {
		t.adopt(p)
		f := t.open(linux.O_RDWR)
		return [3]*File{f, f, f}
	}
	files := [3]*File{1: stdio.Output.open(linux.O_WRONLY), 2: stdio.Errors.open(linux.O_WRONLY)}
	if stdio.Input != nil {
		files[0] = stdio.Input.open(linux.O_RDONLY)
	} else {
		files[0] = k.newFile(k.dev.Lookup("null"), memoryDevice{number: devNull}, linux.O_RDONLY)
	}
	return files
}

func (k *Kernel) explainRefusal(err error, size int64) error {
	switch limits := k.config.Limits; {
	case errors.Is(err, linux.EAGAIN):
		return Exhausted("processes", limits.Processes)
	case k.memory+size > limits.MemoryBytes:
		return Exhausted("memory_bytes", limits.MemoryBytes)
	}
	return status.Errorf(status.ResourceExhausted, "the server's memory budget (%d bytes) is used up", k.host.budget)
}
