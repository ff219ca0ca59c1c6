package deploy_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"dormouse/actors/actorstest"
	"dormouse/cmd/launch"
	"dormouse/deploy/stacktest"
	"dormouse/gateway/client"
	"dormouse/proto/api"
)

var outage = flag.Duration("outage", 0, "keep PostgreSQL stopped for at least this long, beyond every lease")

// cluster starts the stack, and returns a user of its load balancer once the nodes know each other.
func cluster(t *testing.T, args ...string) (*stacktest.Stack, *user) {
	stack, err := stacktest.Start(t.Context(), args...)
	require.NoError(t, err)
	t.Cleanup(func() {
		for _, node := range stack.Nodes {
			finish(t, node.Server)
		}
		require.NoError(t, stack.Close())
	})
	awaitMembers(t, stack.Nodes...)
	return stack, connect(t, client.Config{Addr: stack.Addr, Token: stack.Token})
}

func awaitMembers(t *testing.T, nodes ...*stacktest.Node) {
	for _, node := range nodes {
		eventually(t, node.Name+" is ready and sees the others", func() bool {
			now := metrics(t, node.Server)
			return now["dormouse_ready"] == 1 && int(now["dormouse_cluster_members"]) == len(nodes)
		})
	}
}

// pause returns once a node has stopped. Until one of its threads takes the signal, the others go on serving.
func pause(t *testing.T, node *stacktest.Node) {
	require.NoError(t, node.Process().Signal(syscall.SIGSTOP))
	_, err := syscall.Wait4(node.Process().Pid, nil, syscall.WUNTRACED, nil)
	require.NoError(t, err)
}

// populate creates some VMs, and returns the node of each by its name.
func (u *user) populate() map[string]string {
	placed := map[string]string{}
	for range 9 {
		vm := u.create("")
		placed[vm.GetName()] = vm.GetNode()
	}
	return placed
}

func TestAnyNodeReachesAnyVM(t *testing.T) {
	// A node gets no new VM once half of its lease is gone, and on a busy machine a renewal can be that late.
	const lease = "--lease=12s"
	stack, u := cluster(t, lease)
	placed, load := u.populate(), map[string]int{}
	for _, node := range placed {
		load[node]++
	}
	require.Len(t, load, 3, "VMs spread over the nodes")

	t.Run("VMs stay where they are when a node joins", func(t *testing.T) {
		joined, err := stack.AddNode(t.Context(), lease)
		require.NoError(t, err)
		awaitMembers(t, stack.Nodes...)
		newcomer := connectTo(t, joined.Server)
		for name, node := range placed {
			require.Equal(t, name+"\n", newcomer.run(name, "echo $HOSTNAME"))
			require.Equal(t, node, newcomer.get(name).GetNode())
		}
		eventually(t, "a new VM goes to the new node", func() bool { return u.create("").GetNode() == joined.Name })
	})

	t.Run("every kind of call crosses nodes", func(t *testing.T) {
		_, other := stack.Holder(u.create("far").GetNode())
		far := connectTo(t, other.Server)
		payload := strings.Repeat(rand.Text(), 400_000)
		var echoed strings.Builder
		_, err := far.Run(far.ctx, actorstest.Bash("far", "tee big"), client.Stdio{Stdin: strings.NewReader(payload), Stdout: &echoed})
		require.NoError(t, err)
		require.True(t, payload == echoed.String())

		_, err = far.UpdateVM(far.ctx, &api.UpdateVMRequest{Vm: "far", Name: "near"})
		require.NoError(t, err)
		term := far.shell("near")
		_, err = far.ForkVM(far.ctx, &api.ForkVMRequest{Vm: "near", Name: "far"})
		require.NoError(t, err)
		_, err = far.SleepVM(far.ctx, &api.SleepVMRequest{Vm: "near"})
		require.NoError(t, err)
		term.press("echo size $(wc -c <big); rm big\n")
		term.shows(fmt.Sprint("size ", len(payload)))
		_, err = far.DeleteVM(far.ctx, &api.DeleteVMRequest{Vm: "near"})
		require.NoError(t, err)
		for _, node := range stack.Nodes {
			via := connectTo(t, node.Server)
			require.Equal(t, "big\n", via.run("far", "ls"))
			_, err := via.try("near", "true")
			require.Equal(t, codes.NotFound, status.Code(err))
		}
	})

	t.Run("calls through every node race sleeps", func(t *testing.T) {
		const rounds = 10
		u.create("restless")
		var group errgroup.Group
		for _, node := range stack.Nodes {
			via := connectTo(t, node.Server)
			group.Go(func() (err error) {
				for i := 0; err == nil && i < rounds; i++ {
					if _, err = via.try("restless", fmt.Sprintf("echo %s-%d >>log", node.Name, i)); err == nil {
						_, err = via.SleepVM(via.ctx, &api.SleepVMRequest{Vm: "restless"})
					}
				}
				return err
			})
		}
		require.NoError(t, group.Wait())
		require.Equal(t, fmt.Sprintf("%d\n%[1]d\n", rounds*len(stack.Nodes)), u.run("restless", "wc -l <log; sort -u log | wc -l"))
	})

	t.Run("a peer without the cluster's certificate is refused", func(t *testing.T) {
		public, private, err := ed25519.GenerateKey(nil)
		require.NoError(t, err)
		template := &x509.Certificate{DNSNames: []string{"node.dormouse"}, NotAfter: time.Now().Add(time.Hour)}
		stranger, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
		require.NoError(t, err)
		for refusal, certificate := range map[string]*tls.Certificate{
			"certificate required":          {},
			"unknown certificate authority": {Certificate: [][]byte{stranger}, PrivateKey: private},
		} {
			conn, err := tls.Dial("tcp", stack.Nodes[0].Advertise, &tls.Config{
				InsecureSkipVerify: true, NextProtos: []string{"h2"},
				GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return certificate, nil },
			})
			require.NoError(t, err) // in TLS 1.3 the server's verdict comes later
			_, err = conn.Read(make([]byte, 1))
			require.ErrorContains(t, err, refusal)
			_ = conn.Close()
		}
	})

	t.Run("link prints the generated token", func(t *testing.T) {
		link := stack.Nodes[0].Command(t.Context(), "link", "--store", stack.Postgres.URL, "--url", "http://"+stack.Addr)
		link.Env = []string{}
		out, err := link.Output()
		require.NoError(t, err)
		require.Contains(t, string(out), "http://"+stack.Addr+"/#token="+stack.Token)
		require.NoError(t, stack.Nodes[0].Command(t.Context(), "health", "--addr", stack.Addr).Run())
	})
}

func TestADatabaseThatStallsPastEveryLeaseEvictsNobody(t *testing.T) {
	stack, u := cluster(t)
	placed := u.populate()
	require.NoError(t, stack.Postgres.Exec("BEGIN; LOCK TABLE members; SELECT pg_sleep(3.5); COMMIT"))
	awaitMembers(t, stack.Nodes...)
	for name, node := range placed {
		u.run(name, "true")
		require.Equal(t, node, u.get(name).GetNode())
	}
	for _, node := range stack.Nodes {
		require.Zero(t, metrics(t, node.Server)["dormouse_evictions_total"])
	}
}

func TestARollingRestartLosesNoKeystrokeAndNoByte(t *testing.T) {
	stack, u := cluster(t)
	u.create("typing")
	u.create("streaming")
	term := u.shell("typing")
	term.press("echo go$((1+1)); cat >secret-notes; echo end$((1+1))\n")
	term.shows("go2")
	var streamed launch.Text
	ended := make(chan error, 1)
	go func() {
		script := "until [ -e stop ]; do echo $((++i)); sleep 0.005; done"
		_, err := u.Run(u.ctx, actorstest.Bash("streaming", script), client.Stdio{Stdout: &streamed})
		ended <- err
	}()

	typed := 0
	typeUntil := func(done func() bool) {
		eventually(t, "there is progress", func() bool {
			typed++
			for _, key := range fmt.Sprintln(typed) {
				term.press(string(key))
			}
			return done()
		})
	}
	for _, node := range stack.Nodes {
		restarted := make(chan error, 1)
		go func() { restarted <- node.Restart(t.Context()) }()
		typeUntil(func() bool { return len(restarted) > 0 })
		require.NoError(t, <-restarted)
		awaitMembers(t, stack.Nodes...)
		lines, echo := len(streamed.String()), fmt.Sprintf("\n%d\r\n", typed)
		typeUntil(func() bool { return len(streamed.String()) > lines && strings.Contains(term.screen.String(), echo) })
	}
	term.press("\x04")
	term.shows("end2")
	u.run("streaming", "touch stop")
	require.NoError(t, <-ended)

	require.Equal(t, numbers(typed), u.run("typing", "cat secret-notes"))
	require.Contains(t, term.screen.String(), strings.ReplaceAll(numbers(typed), "\n", "\r\n"))
	require.Empty(t, term.resets.String())
	requireNumbers(t, streamed.String())
	for _, node := range stack.Nodes {
		require.NotContains(t, node.Log(), stack.Token)
		require.NotContains(t, node.Log(), "secret-notes")
		for line := range strings.Lines(node.Log()) {
			require.True(t, json.Valid([]byte(line)), line)
		}
	}
}

func TestAKilledNodesVMsResumeElsewhere(t *testing.T) {
	stack, u := cluster(t)
	holder, other := stack.Holder(u.create("vm").GetNode())
	busy := u.create("")
	for busy.GetNode() != holder.Name {
		busy = u.create("")
	}
	u.run(busy.GetName(), "while :; do sleep 0.1; done &>/dev/null &")
	via := connectTo(t, other.Server)
	term := via.shell("vm")
	term.press("x=$((6*7)); echo set $x\n")
	term.shows("set 42")
	// Output after the last commit would be rolled back, and the next keys dropped with it.
	eventually(t, "the prompt is back", func() bool { return strings.HasSuffix(term.screen.String(), "$ ") })
	for i := range 10 {
		u.run("vm", fmt.Sprintf("echo %d >>log", i+1))
	}

	holder.Kill()
	killed := time.Now()
	require.Equal(t, numbers(10), u.run("vm", "cat log"))
	term.press("echo still $x\n")
	term.shows("still 42")
	t.Logf("the shell answered %v after the kill", time.Since(killed).Round(time.Millisecond))
	eventually(t, "the busy VM resumes unasked", func() bool {
		node := via.get(busy.GetName()).GetNode()
		return node != "" && node != holder.Name
	})
}

func TestAPausedNodeCommitsAndAcknowledgesNothingStale(t *testing.T) {
	stack, u := cluster(t)
	holder, other := stack.Holder(u.create("vm").GetNode())
	stale, fresh := connectTo(t, holder.Server), connectTo(t, other.Server)
	// The loop always has something to commit.
	stale.run("vm", "echo 1 >log; while :; do echo $((++i)) >>counted; sleep 0.01; done &>/dev/null &")

	pause(t, holder)
	fresh.run("vm", "echo 2 >>log")
	require.NotEqual(t, holder.Name, fresh.get("vm").GetNode())
	// These wait in the paused node's socket. Its own copy of the VM would answer without the second line.
	answers := make(chan string, 2)
	for _, script := range []string{"head -2 log", "head -2 log; echo 3 >>log"} {
		go func() {
			out, err := stale.try("vm", script)
			answers <- fmt.Sprint(out, err)
		}()
	}
	fresh.run("vm", "sleep 0.1")
	require.NoError(t, holder.Process().Signal(syscall.SIGCONT))
	require.Equal(t, []string{"1\n2\n<nil>", "1\n2\n<nil>"}, []string{<-answers, <-answers})

	awaitMembers(t, stack.Nodes...)
	require.Positive(t, metrics(t, holder.Server)["dormouse_evictions_total"])
	eventually(t, "it has dropped its copy", func() bool { return metrics(t, holder.Server)["dormouse_vms_awake"] == 0 })
	_, err := fresh.SleepVM(fresh.ctx, &api.SleepVMRequest{Vm: "vm"})
	require.NoError(t, err)
	require.Equal(t, numbers(3), stale.run("vm", "cat log"))
	requireNumbers(t, stale.run("vm", "cat counted"))
}

func TestTheClusterRecoversFromADatabaseOutage(t *testing.T) {
	stack, u := cluster(t)
	u.create("vm")
	u.run("vm", "echo 1 >log")
	term := u.shell("vm")
	term.press("x=$((6*7)); echo set $x\n")
	term.shows("set 42")

	require.NoError(t, stack.Postgres.Stop())
	stopped := time.Now()
	interrupted := make(chan error, 1)
	go func() {
		_, err := u.try("vm", "echo 2 >>log")
		interrupted <- err
	}()
	for _, node := range stack.Nodes {
		eventually(t, node.Name+" stops serving", func() bool { return metrics(t, node.Server)["dormouse_ready"] == 0 })
	}
	eventually(t, "the load balancer passes on the reason", func() bool {
		impatient := connect(t, client.Config{Addr: stack.Addr, Token: stack.Token, Patience: time.Millisecond})
		ctx, cancel := context.WithTimeout(u.ctx, time.Minute)
		defer cancel()
		_, err := impatient.Exec(ctx, actorstest.Bash("vm", "true"))
		require.Equal(t, codes.Unavailable, status.Code(err), "%v", err)
		return strings.Contains(err.Error(), "the store is unavailable")
	})
	require.Empty(t, interrupted, "a write was answered without the database")
	time.Sleep(time.Until(stopped.Add(*outage)))

	require.NoError(t, stack.Postgres.Start())
	require.NoError(t, <-interrupted)
	awaitMembers(t, stack.Nodes...)
	require.Equal(t, numbers(2), u.run("vm", "cat log"))
	term.press("echo still $x\n")
	term.shows("still 42")
}
