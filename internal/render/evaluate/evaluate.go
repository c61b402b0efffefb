// Package evaluate runs users' code: the CUE of parameter files, of KubeVela's definitions and of adapters for
// operators, and the Go templates of Argo CD's ApplicationSets.
//
// Only plain data goes in and comes out, so that a command can have another process do the work. Neither language can
// be stopped, or held to a limit on memory.
package evaluate

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/topospread/topospread/internal/manifest"
)

// TimeLimit is how long one evaluation may take. It is a variable for the sake of tests.
var TimeLimit = 10 * time.Second

// A request is the source of a file of data, or of a template.
// It and its answer have exported fields, because gob carries them between processes.
type request struct {
	Source     string
	IsTemplate bool
	// GoTemplate is set if Source is one, and not CUE.
	GoTemplate *goTemplate
	// Adapter is set if Source is one.
	Adapter *adapterRequest
}

type answer struct {
	Data     *manifest.Node
	Template Result
	Text     string
	Shape    *Shape
	Err      *manifest.Error
}

// workers is set once [InWorkers] has been called.
var workers atomic.Pointer[workerPool]

func run(r request) answer { return runUntil(context.Background(), r) }

func runUntil(ctx context.Context, r request) answer {
	if pool := workers.Load(); pool != nil {
		return pool.run(ctx, r)
	}
	return runHere(r)
}

// runHere evaluates in this process. CUE cannot be stopped, so past the time limit its goroutine is left running.
func runHere(r request) answer {
	done := make(chan answer, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil { // no caller could catch it on this goroutine
				done <- failure(fmt.Sprint("CUE cannot evaluate it: ", cause))
			}
		}()
		done <- r.evaluate()
	}()
	select {
	case a := <-done:
		return a
	case <-time.After(TimeLimit):
		return pastLimit(fmt.Sprintf("longer than the limit of %g s", TimeLimit.Seconds()))
	}
}

func (r request) evaluate() (a answer) {
	if r.GoTemplate != nil {
		return r.GoTemplate.fill(r.Source)
	}
	if r.Adapter != nil {
		return r.Adapter.evaluate(r.Source)
	}
	if r.IsTemplate {
		return answer{Template: evaluateTemplate(r.Source)}
	}
	a.Data, a.Err = (&fileReader{text: []byte(r.Source)}).read()
	return a
}

func failure(message string) answer {
	return answer{Err: &manifest.Error{Position: startOfFile, Message: message}}
}

func pastLimit(what string) answer {
	a := failure("evaluation takes " + what + "; simplify the file")
	a.Err.Limit = true
	return a
}
