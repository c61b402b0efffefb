package run

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/topospread/topospread/internal/source"
)

// interruptible is for work that starts programs or makes temporary files, which Ctrl-C must not leave behind.
// During all other work, such as waiting for stdin, Ctrl-C ends the program at once.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	return endingWith(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}

func endingWith(ctx context.Context, signals ...os.Signal) (context.Context, context.CancelFunc) {
	interrupted, stop := signal.NotifyContext(ctx, signals...)
	// Programs are ended at once. Work that does not look at the context, such as parsing, gets a moment to notice.
	const grace, exitCode = 750 * time.Millisecond, 130
	disarm := context.AfterFunc(interrupted, func() {
		if ctx.Err() == nil {
			time.AfterFunc(grace, func() { os.Exit(exitCode) })
		}
	})
	return interrupted, func() {
		disarm()
		stop()
	}
}

// cutShortByInterrupt returns the context for a step whose results are of use even if it is not finished. Ctrl-C ends
// only that step, with the cause [source.ErrInterrupted]. A second one ends the process.
func cutShortByInterrupt(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stopOthers := endingWith(ctx, syscall.SIGTERM, syscall.SIGHUP)
	ctx, cancel := context.WithCancelCause(ctx)
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	go func() {
		select {
		case <-interrupts:
			signal.Stop(interrupts)
			cancel(source.ErrInterrupted)
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(interrupts)
		cancel(nil)
		stopOthers()
	}
}

// stepContext returns the context for building or for judging.
func (in Input) stepContext(ctx context.Context) (context.Context, context.CancelFunc) {
	if in.reportsIfInterrupted {
		return cutShortByInterrupt(ctx)
	}
	return interruptible(ctx)
}

// passOverIfInterrupted enters the workloads of a scope in the account, if Ctrl-C has kept them from being judged.
// It returns any other error.
func (j *judge) passOverIfInterrupted(ctx context.Context, s *scope, err error) error {
	if !errors.Is(context.Cause(ctx), source.ErrInterrupted) {
		return err
	}
	for _, o := range s.Objects {
		if o.IsWorkload() {
			j.reader.Account.PassOverRead(source.Interrupted, o)
		}
	}
	j.unread = errors.Join(j.unread, source.ErrInterrupted)
	return nil
}
