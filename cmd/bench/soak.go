package main

import (
	"bufio"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"dormouse/proto/api"
)

func init() {
	register(group{name: "soak", about: "ten minutes of create, exec, sleep, fork and delete (on demand)", run: soak, onDemand: true})
}

func soak(b *bench) {
	s := b.serve()
	churn := func(total time.Duration) (lives int) {
		for end := time.Now().Add(total); time.Now().Before(end); lives += 32 {
			b.crowd(32, s.liveOnce)
		}
		s.settle()
		return lives
	}
	// Pools and caches fill in the first tenth.
	tenth := time.Duration(scaled(60)) * time.Second
	churn(tenth)
	before := s.gauges()
	lives := churn(9 * tenth)
	after := s.gauges()
	for _, gauge := range []struct {
		name, metric string
		unit         float64
	}{
		{"Goroutines", "go_goroutines", 1},
		{"Descriptors", "process_open_fds", 1},
		{"Live heap in MiB", "go_memstats_heap_alloc_bytes", 1 << 20},
		{"RSS in MiB", "process_resident_memory_bytes", 1 << 20},
	} {
		ours, against := after[gauge.metric]/gauge.unit, before[gauge.metric]/gauge.unit
		row(fmt.Sprintf("%s, after and before %d VMs", gauge.name, 2*lives), showNumber(ours), showNumber(against), ours/against, "×", atMost(1.25))
	}
}

func (s *server) liveOnce() {
	vm := s.create()
	s.shell(vm).close()
	sum := s.bash(vm, "head -c 20000 /dev/urandom > data; sleep 1000 >/dev/null 2>&1 & cksum data")
	s.sleep(vm)
	copied := must(s.ForkVM(s.b.ctx, &api.ForkVMRequest{Vm: vm})).Id
	s.delete(vm)
	expect(s.bash(copied, "cksum data"), sum)
	s.delete(copied)
}

// gauges reads /metrics, after a garbage collection.
func (s *server) gauges() map[string]float64 {
	values := map[string]float64{}
	for _, page := range []string{"/debug/pprof/heap?gc=1", "/debug/pprof/heap?gc=1", "/metrics"} {
		req := must(http.NewRequestWithContext(s.b.ctx, http.MethodGet, s.URL()+page, nil))
		req.Header.Set("Authorization", "Bearer "+s.Token)
		answer, err := http.DefaultClient.Do(req)
		check(err)
		for lines := bufio.NewScanner(answer.Body); page == "/metrics" && lines.Scan(); {
			name, text, _ := strings.Cut(lines.Text(), " ")
			if value, err := strconv.ParseFloat(text, 64); err == nil {
				values[name] = value
			}
		}
		answer.Body.Close()
	}
	return values
}
