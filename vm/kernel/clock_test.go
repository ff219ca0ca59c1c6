package kernel

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTheClockCatchesUpWithTheHostsAndNeverGoesBack(t *testing.T) {
	for skew, want := range map[time.Duration]time.Duration{-24 * time.Hour: 0, 24 * time.Hour: 24 * time.Hour} {
		k := newKernel(new(Host), Config{}, 0)
		k.clockBase += int64(skew)
		p := k.newProcess(2)
		p.wokeAt = k.Now()
		require.NoError(t, k.Do(t.Context(), func(*Waiter) error { return nil }))
		require.WithinDuration(t, time.Now().Add(want), time.Unix(0, k.Now()), time.Hour)
		require.Less(t, time.Duration(p.cpuTime()), time.Hour)
		require.Less(t, k.Running(), time.Hour)
	}
}
