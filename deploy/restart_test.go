package deploy_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dormouse/proto/api"
)

func TestAShellCarriesOnAfterSIGTERM(t *testing.T) {
	server, u := serve(t, t.TempDir())
	u.create("vm")
	term := u.shell("vm")
	term.press("x=42; f() { echo f got $1; }; cat >stopped\n")
	eventually(t, "cat is in the foreground", func() bool {
		shells, err := u.ListShells(u.ctx, &api.ListShellsRequest{Vm: "vm"})
		require.NoError(t, err)
		return shells.GetShells()[0].GetProgram() == "cat"
	})
	term.press("\x1a")
	term.shows("Stopped")
	term.press("{ until [ -e stop ]; do echo $((++i)); sleep 0.005; done | cat >counted; touch ended; } &\n")
	u.run("vm", "until [ -s counted ]; do sleep 0.01; done")
	term.press("f hal")
	term.shows("f hal")

	require.NoError(t, server.Restart(t.Context()))
	term.press("f-$x\n")
	term.shows("f got half-42")
	term.press("fg %1\nresumed\n")
	u.run("vm", "until [ -s stopped ]; do sleep 0.01; done")
	counted := u.run("vm", "n=$(wc -l <counted); until (($(wc -l <counted) > n)); do sleep 0.01; done; touch stop; until [ -e ended ]; do sleep 0.01; done; cat counted")
	requireNumbers(t, counted)
	require.Empty(t, term.resets.String())
}

func TestATerminalIsToldOfARollback(t *testing.T) {
	server, u := serve(t, t.TempDir())
	u.create("vm")
	term := u.shell("vm")
	term.press("while :; do echo line $((++i)); sleep 0.01; done\n")
	term.shows("line 2")
	// A kill that falls just after a commit rolls nothing back.
	eventually(t, "a kill rolls output back", func() bool {
		u.run("vm", "date +%N >commit")
		seen := len(term.screen.String())
		eventually(t, "there is more output", func() bool { return len(term.screen.String()) > seen+50 })
		server.Kill()
		require.NoError(t, server.Restart(t.Context()))
		seen = len(term.screen.String())
		eventually(t, "the loop resumes", func() bool { return len(term.screen.String()) > seen })
		return strings.Contains(term.resets.String(), "ROLLED_BACK")
	})
}
