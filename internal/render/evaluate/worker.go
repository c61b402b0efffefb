package evaluate

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"time"
)

const memoryLimit = 1 << 30

// errOutOfMemory has the words that Go's runtime prints when the system refuses it more.
var errOutOfMemory = errors.New("out of memory")

// InWorkers has all later evaluations run in other processes, which are held to a limit on memory.
// The command must end up in [Serve]. A worker ends when this process does.
func InWorkers(command ...string) {
	workers.Store(&workerPool{command: command, idle: make(chan *worker, runtime.NumCPU())})
}

// Serve answers requests until in ends, or one of them is past a limit. The process must then exit.
func Serve(in io.Reader, out io.Writer) error {
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), 2)) // so that watchMemory runs during an evaluation
	debug.SetMemoryLimit(memoryLimit * 3 / 4)         // so that garbage is collected before it counts
	limitData(memoryLimit)
	done := make(chan error, 2)
	go func() { done <- watchMemory() }()
	go func() { done <- answerAll(gob.NewDecoder(in), gob.NewEncoder(out)) }()
	return <-done
}

func answerAll(requests *gob.Decoder, answers *gob.Encoder) error {
	for {
		var r request
		if requests.Decode(&r) != nil {
			return nil //nolint:nilerr // the command has ended
		}
		a := runHere(r)
		if err := answers.Encode(a); err != nil || a.Err != nil && a.Err.Limit {
			return err
		}
	}
}

// watchMemory returns once the heap is past the limit. It allocates nothing while it waits,
// since an allocation could block on the garbage collector.
func watchMemory() error {
	const heap = "/memory/classes/heap/"
	samples := []metrics.Sample{{Name: heap + "objects:bytes"}, {Name: heap + "stacks:bytes"}}
	for {
		time.Sleep(5 * time.Millisecond)
		metrics.Read(samples)
		if used := samples[0].Value.Uint64() + samples[1].Value.Uint64(); used > memoryLimit {
			return errOutOfMemory
		}
	}
}

type workerPool struct {
	command []string
	idle    chan *worker
}

type worker struct {
	process  *exec.Cmd
	requests *gob.Encoder
	answers  *gob.Decoder
	stderr   bytes.Buffer
}

func (p *workerPool) run(ctx context.Context, r request) answer {
	w, err := p.take()
	if err != nil {
		return failure("cannot start the process that evaluates it: " + err.Error())
	}
	defer context.AfterFunc(ctx, func() { _ = w.process.Process.Kill() })() // it may have ended by itself
	var a answer
	if w.requests.Encode(r) != nil || w.answers.Decode(&a) != nil {
		return w.answerForExit()
	}
	if ctx.Err() != nil || a.Err != nil && a.Err.Limit {
		w.stop()
		return a
	}
	select {
	case p.idle <- w:
	default:
		w.stop()
	}
	return a
}

func (p *workerPool) take() (*worker, error) {
	select {
	case w := <-p.idle:
		return w, nil
	default:
	}
	w := &worker{process: exec.Command(p.command[0], p.command[1:]...)}
	w.process.Stderr = &w.stderr
	in, err := w.process.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := w.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	w.requests, w.answers = gob.NewEncoder(in), gob.NewDecoder(out)
	return w, w.process.Start()
}

func (w *worker) stop() {
	_ = w.process.Process.Signal(os.Kill) // it may have ended by itself
	_ = w.process.Wait()
}

// answerForExit says why a worker has ended without answering.
func (w *worker) answerForExit() answer {
	err := w.process.Wait()
	said := w.stderr.String()
	signs := []string{errOutOfMemory.Error(), "cannot allocate memory", "failed to allocate", "stack overflow"}
	if slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(said, sign) }) {
		return pastLimit(fmt.Sprintf("more memory than the limit of %d GiB", memoryLimit>>30))
	}
	firstLine, _, _ := strings.Cut(said, "\n")
	return failure(fmt.Sprintf("the process that evaluates it has ended (%v) %s", err, firstLine))
}
