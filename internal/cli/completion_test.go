package cli_test

import (
	"runtime"
	"strings"
	"testing"
	"weak"

	"github.com/topospread/topospread/internal/cli"
)

func TestTheShellCompletesFlagValues(t *testing.T) {
	for _, tc := range []struct{ command, want string }{
		{"__complete lint --fail-on", "warning"},
		{"__complete lint --disable", "selector-empty"},
		{"__completeNoDesc lint --explain", "selector-empty"},
		{"__complete export kyverno --mode", "if-absent"},
	} {
		if got := run("", append(strings.Fields(tc.command), "")...).ok(t); !strings.Contains(got, tc.want+"\n") {
			t.Errorf("%s offers %q, without %s", tc.command, got, tc.want)
		}
	}
}

// A fuzz test runs many thousands of commands in one process.
func TestARunLeavesNothingInMemory(t *testing.T) {
	out := &strings.Builder{}
	kept := weak.Make(out)
	if code := cli.Run([]string{"lint", "--explain", "all"}, strings.NewReader(""), out, out); code != 0 {
		t.Fatalf("exit code %d", code)
	}
	runtime.GC()
	if kept.Value() != nil {
		t.Error("something still refers to the run's output")
	}
}
