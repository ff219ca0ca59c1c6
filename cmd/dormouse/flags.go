package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dormouse/gateway/client"
	"dormouse/proto/api"
)

// readTwins gives each flag that was left out the value of its DORMOUSE_ variable.
func readTwins(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		twin := "DORMOUSE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := strings.TrimSpace(os.Getenv(twin))
		if value == "" || flag.Changed || flag.Annotations[cobra.FlagSetByCobraAnnotation] != nil {
			return
		}
		if bad := flags.Set(flag.Name, value); bad != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", twin, bad))
		}
	})
	return err
}

// takes accepts from least to most arguments. A most of many has no bound.
func takes(least, most int) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) < least {
			return usageError{errors.New("an argument is missing")}
		} else if len(args) > most {
			return usageError{fmt.Errorf("%q is one argument too many", args[most])}
		}
		return nil
	}
}

const many = math.MaxInt

// A size is a flag like 512MiB.
type size int64

func (s *size) Set(text string) error {
	// humanize drops commas, and would take 1,5GB for 15.
	n, err := humanize.ParseBytes(text)
	if err != nil || n > math.MaxInt64 || strings.Contains(text, ",") {
		return errors.New("write a size like 512MiB or 1.5GB")
	}
	*s = size(n)
	return nil
}

func (s *size) String() string {
	if *s == 0 {
		return "0"
	}
	return humanize.IBytes(uint64(*s))
}

func (*size) Type() string { return "size" }

// A count is a flag that cannot be negative.
type count int64

func (c *count) Set(text string) error {
	n, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return errors.New("write a whole number, like 100")
	}
	*c = count(n)
	return nil
}

func (c *count) String() string { return strconv.FormatInt(int64(*c), 10) }

func (*count) Type() string { return "count" }

// limitFlags sets a VM's limits. What they hold already is shown as the defaults.
func limitFlags(flags *pflag.FlagSet, l *api.Limits) {
	flags.Var((*size)(&l.MemoryBytes), "max-memory", "a VM's process memory, summed")
	flags.Var((*size)(&l.FileBytes), "max-files", "a VM's file contents")
	flags.Var((*count)(&l.Inodes), "max-inodes", "a VM's files, folders and links")
	flags.Var((*count)(&l.Processes), "max-processes", "a VM's processes")
	flags.Var((*count)(&l.Shells), "max-shells", "a VM's shells")
	flags.Var((*count)(&l.Descriptors), "max-descriptors", "descriptors in one process")
	flags.Var((*size)(&l.OutputBytes), "max-output", "output that one Exec call keeps")
	flags.Var((*size)(&l.ArgumentBytes), "max-arguments", "one program's arguments and environment")
	flags.Var((*size)(&l.ExecutableBytes), "max-executable", "one executable")
}

// A program's flags say where it starts, and with what environment.
type program struct {
	cwd string
	env []string
}

func (p *program) flags(flags *pflag.FlagSet) {
	flags.StringVarP(&p.cwd, "cwd", "w", "", "the `folder` to start in (default /workspace)")
	flags.StringArrayVarP(&p.env, "env", "e", nil, "set a variable as `K=V`, or pass on this environment's K; repeatable")
}

func (p *program) environment() (map[string]string, error) {
	env := map[string]string{}
	for _, setting := range p.env {
		name, value, given := strings.Cut(setting, "=")
		if !given {
			if value, given = os.LookupEnv(name); !given {
				return nil, usageError{fmt.Errorf("--env %s has no value, and is not set here: write --env %[1]s=VALUE", name)}
			}
		}
		if !utf8.ValidString(name + value) {
			return nil, fmt.Errorf("the variable %q is not UTF-8: pass such bytes on standard input", name)
		}
		env[name] = value
	}
	return env, nil
}

// givenToken is the token that the user supplied, if any. No flag takes the token itself, since ps would show it.
func givenToken(file string) (string, error) {
	if file != "" {
		return client.ReadToken(file)
	}
	token := os.Getenv("DORMOUSE_TOKEN")
	if token == "" {
		return "", nil
	}
	token, err := client.CleanToken(token)
	if err != nil {
		return "", fmt.Errorf("DORMOUSE_TOKEN: %w", err)
	}
	return token, nil
}
