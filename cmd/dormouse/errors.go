package main

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Exit codes of exec and shell that are not the program's, as timeout(1) and Docker have them.
const (
	exitTimedOut   = 124
	exitOwnFailure = 125
	exitCannotRun  = 126
	exitNoProgram  = 127
)

// An exitError ends the process with a code, and reports its cause if it has one.
type exitError struct {
	code  int
	cause error
}

func (e *exitError) Error() string { return fmt.Sprintf("exit code %d", e.code) }

// A usageError is a mistake on the command line.
type usageError struct{ error }

// badFlag makes a usageError, with advice for the habits that other tools teach.
func badFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	switch {
	case ok && !cmd.HasParent():
		err = fmt.Errorf("%w: flags go after their command", err)
	case ok && cmd.Name() == "exec" && unknown.GetSpecifiedName() == "t":
		err = fmt.Errorf("%w: for a terminal, use `dormouse shell NAME -- PROGRAM`", err)
	}
	return usageError{err}
}

// explain says what went wrong, and then what to do about it.
func explain(cmd *cobra.Command, err error) string {
	if _, ok := errors.AsType[usageError](err); ok {
		return fmt.Sprintf("%v\nUsage: %s\nSee `%s --help` for examples.", err, cmd.UseLine(), cmd.CommandPath())
	}
	if !cmd.HasParent() {
		return strings.TrimSpace(err.Error()) + "\nSee `dormouse --help` for the commands."
	}
	refusal, fromServer := status.FromError(err)
	if !fromServer {
		return err.Error()
	}
	message := printable(connectionError.ReplaceAllString(refusal.Message(), "no connection: $1"))
	for _, hint := range hints {
		if hint.code == refusal.Code() && strings.Contains(message, hint.about) {
			return message + "\n" + hint.next
		}
	}
	return message
}

// connectionError matches gRPC's wrapping around the cause.
var connectionError = regexp.MustCompile(`connection error: desc = "(?:transport: )?(?:Error while dialing: )?(.*)"`)

// hints say what to do about the server's refusals. The first that fits is given.
var hints = []struct {
	code        codes.Code
	about, next string
}{
	{codes.Unavailable, "x509", "Name the authority behind the server's certificate with --tls-ca."},
	{codes.Unavailable, "does not look like a TLS", "The server has no TLS: give its address as HOST:PORT."},
	{codes.Unavailable, "server preface", "If the server has TLS, give its address as an https:// URL."},
	{codes.Unavailable, "no connection", "The server did not answer. Start one with `dormouse serve`, or check DORMOUSE_ADDR."},
	{codes.Unavailable, "", "Try again once `dormouse health` succeeds."},
	{codes.Unauthenticated, "", "Set DORMOUSE_TOKEN to the server's token. `dormouse link` shows it on the server's machine."},
	{codes.NotFound, "there is no VM", "`dormouse list` shows the VMs, and `dormouse create NAME` makes one."},
	{codes.NotFound, "no shell", "`dormouse shells NAME` shows a VM's shells."},
	{codes.NotFound, "cannot run", "No shell is involved: give each argument apart, or a command line as bash -c 'LINE'."},
	{codes.ResourceExhausted, "limit", "`dormouse inspect NAME` shows a VM's limits and what it uses."},
	{codes.DataLoss, "", "Check what the VM has before you run this again."},
}
