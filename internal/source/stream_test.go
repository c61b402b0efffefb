package source

import (
	"runtime"
	"sync/atomic"
	"testing"
)

func TestJobsAreOrderedAndOnlyAFewAheadOfTheReader(t *testing.T) {
	const total = 2000
	var started atomic.Int64
	jobs := func(yield func(job[int]) bool) {
		for i := 0; i < total && yield(job[int]{batchSize, func() int { return i }}); i++ {
			started.Add(1)
		}
	}
	next := 0
	for got := range inParallel(jobs) {
		if ahead := int(started.Load()) - next; got != next || ahead > 2*runtime.GOMAXPROCS(0)+2 {
			t.Fatalf("got result %d in place of %d, with %d more jobs begun", got, next, ahead)
		}
		next++
	}
	if next != total {
		t.Errorf("got %d results", next)
	}
}
