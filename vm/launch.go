package vm

import (
	"maps"
	"path"
	"slices"
	"strings"

	"dormouse/proto/api"
	"dormouse/vm/kernel"
	"dormouse/vm/linux"
	"dormouse/vm/status"
)

// maxID bounds the IDs that clients make up, which the VM has to remember.
const maxID = 256

func checkID(field, id string) error {
	if len(id) > maxID {
		return status.Errorf(status.InvalidArgument, "%s is longer than %d bytes", field, maxID)
	}
	return nil
}

// launch is what a shell's request and a command's have in common.
type launch interface {
	GetArgv() []string
	GetCwd() string
	GetEnv() map[string]string
	GetRequestId() string
}

// describe checks a request, and returns its command without Connect.
func describe(r launch, argv []string) (kernel.Command, error) {
	c := kernel.Command{Argv: argv, Dir: absolute(r.GetCwd())}
	if len(argv) == 0 || argv[0] == "" {
		return c, status.Errorf(status.InvalidArgument, "argv must name a program")
	}
	env := maps.Clone(kernel.Environment)
	for name, value := range r.GetEnv() {
		if name == "" || strings.Contains(name, "=") {
			return c, status.Errorf(status.InvalidArgument, "%q cannot be the name of an environment variable", name)
		}
		env[name] = value
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		c.Env = append(c.Env, name+"="+env[name])
	}
	if slices.ContainsFunc(slices.Concat(c.Argv, c.Env, []string{c.Dir}), func(s string) bool { return strings.Contains(s, "\x00") }) {
		return c, status.Errorf(status.InvalidArgument, "argv, env and cwd cannot hold a NUL byte")
	}
	return c, checkID("request_id", r.GetRequestId())
}

// absolute returns the guest's spelling of a path in the API. It is not cleaned,
// since ".." after a link does not mean what it looks like.
func absolute(name string) string {
	if name = api.UnescapePath(name); path.IsAbs(name) {
		return name
	} else if name == "" {
		return kernel.Workspace
	}
	return kernel.Workspace + "/" + name
}

func exitOf(ws linux.WaitStatus) *api.Exit {
	kind, value := ws.Decode()
	if kind == linux.CLD_EXITED {
		return &api.Exit{Code: value}
	}
	return &api.Exit{Code: 128 + value, Signal: value}
}

// maxInput is the most that one input to a shell or a command may hold.
const maxInput = 1 << 20

// checkInput reports whether an input is new, given the last that was accepted.
func checkInput(sequence, last uint64, data []byte) (fresh bool, err error) {
	switch {
	case len(data) > maxInput:
		return false, status.Errorf(status.ResourceExhausted, "one input may hold %d bytes, not %d", maxInput, len(data))
	case sequence > last+1:
		return false, status.Errorf(status.FailedPrecondition, "input %d came before input %d", sequence, last+1)
	}
	return sequence == 0 || sequence == last+1, nil
}
