package evaluate

import (
	"os"
	"strings"
	"testing"
	"time"
)

const (
	// workerArgument has the test binary act as a worker, of the sort that the next argument names.
	workerArgument = "-as-worker"
	endless        = "import \"list\"\n_r: list.Range(0, 2000, 1)\nx: [for a in _r for b in _r for c in _r if a+b+c < 0 {a}]"
)

func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != workerArgument {
		os.Exit(m.Run())
	}
	switch os.Args[2] {
	case "hasty":
		TimeLimit = 50 * time.Millisecond
	case "starved":
		_, _ = os.Stderr.WriteString("fatal error: out of memory")
		os.Exit(2)
	case "broken":
		_, _ = os.Stderr.WriteString("the cause\nthe stack")
		os.Exit(3)
	}
	_ = Serve(os.Stdin, os.Stdout)
}

func useWorkers(t *testing.T, command ...string) {
	InWorkers(command...)
	t.Cleanup(func() {
		for pool := workers.Swap(nil); len(pool.idle) > 0; {
			(<-pool.idle).stop()
		}
	})
}

func TestAWorkerAnswersMoreThanOnce(t *testing.T) {
	useWorkers(t, os.Args[0], workerArgument, "plain")
	if doc := File([]byte("a: 1 + 2")); doc.Err != nil || doc.Root.Get("a").Text != "3" {
		t.Errorf("the file gives %+v", doc)
	}
	if got := Template("output: a: 4", nil, nil); got.Output.Get("a").Scalar() != "4" {
		t.Errorf("the template gives %+v", got)
	}
	if idle := len(workers.Load().idle); idle != 1 {
		t.Errorf("%d workers are idle; want one that served both", idle)
	}
}

func TestAWorkerThatFailsSaysWhyAndIsNotUsedAgain(t *testing.T) {
	for _, c := range []struct {
		program, sort, want string
		isLimit             bool
	}{
		{os.Args[0], "hasty", "longer than the limit of 0.05 s", true},
		{os.Args[0], "starved", "more memory than the limit of 1 GiB", true},
		{os.Args[0], "broken", "has ended (exit status 3) the cause", false},
		{t.TempDir() + "/absent", "absent", "cannot start the process", false},
	} {
		t.Run(c.sort, func(t *testing.T) {
			useWorkers(t, c.program, workerArgument, c.sort)
			if err := File([]byte(endless)).Err; err == nil || !strings.Contains(err.Message, c.want) || err.Limit != c.isLimit {
				t.Errorf("got %+v, want %q", err, c.want)
			}
			if len(workers.Load().idle) > 0 {
				t.Error("the worker is kept")
			}
		})
	}
}
