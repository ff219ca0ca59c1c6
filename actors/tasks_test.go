package actors

import (
	"context"
	"log/slog"
	"testing"
)

func TestALoopThatPanicsIsStartedAgain(t *testing.T) {
	loops := newTasks(&Node{log: slog.New(slog.DiscardHandler)})
	defer loops.stop()
	runs, again := 0, make(chan struct{})
	loops.start(func(ctx context.Context) {
		if runs++; runs == 1 {
			panic("a bug")
		}
		close(again)
		<-ctx.Done()
	})
	<-again
}
