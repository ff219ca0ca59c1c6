package kernel

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestProcessorsAreSharedBetweenVMsNotProcesses(t *testing.T) {
	for name, c := range map[string]struct {
		cpus      int
		processes []int
		want      []float64 // each VM's processors, on average
	}{
		"one against a hundred": {2, []int{100, 1}, []float64{1, 1}},
		"one processor":         {1, []int{100, 1, 7}, []float64{0.33, 0.33, 0.33}},
		"nothing is wasted":     {4, []int{100, 1}, []float64{3, 1}},
		"more VMs than cores":   {2, []int{50, 2, 9, 1}, []float64{0.5, 0.5, 0.5, 0.5}},
	} {
		const rounds = 6000
		s, ran := &scheduler{free: c.cpus}, map[*turn]int{}
		turns := make([][]*turn, len(c.processes))
		for vm, count := range c.processes {
			share := new(share)
			for range count {
				turns[vm] = append(turns[vm], &turn{share: share, waiter: new(Waiter)})
			}
		}
		all := slices.Concat(turns...)
		for range rounds {
			// Those that have a processor compute for a slice, and reach a safepoint.
			for _, running := range slices.DeleteFunc(slices.Clone(all), func(t *turn) bool { return t.involved && !t.granted }) {
				if s.take(running) {
					ran[running]++
				} else if next := slices.IndexFunc(all, func(t *turn) bool { return t.granted && t.queued }); next >= 0 && s.take(all[next]) {
					ran[all[next]]++
				}
			}
		}
		for vm, want := range c.want {
			total := 0
			for _, turn := range turns[vm] {
				require.Positive(t, ran[turn], "%s: a process starved", name)
				total += ran[turn]
				s.leave(turn)
			}
			require.InDelta(t, want, float64(total)/rounds, 0.06, "%s: VM %d", name, vm)
		}
		require.Equal(t, c.cpus, s.free, name)
		require.Empty(t, s.waiting, name)
	}
}
