package cli_test

import (
	"errors"
	"flag"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/topospread/topospread/internal/cli"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scripts")

func TestMain(m *testing.M) {
	fixture.CollectLessOften()
	testscript.Main(m, map[string]func(){
		"topospread": cli.Main,
	})
}

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:           "testdata",
		UpdateScripts: *update,
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits is the script command "exits CODE PROGRAM ARG...".
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	var exit *exec.ExitError
	if errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left on device") }

func TestAFailedWriteIsReported(t *testing.T) {
	var stderr strings.Builder
	code := cli.Run([]string{"schema"}, nil, fullDisk{}, &stderr)
	if want := "topospread: cannot write the output: no space left on device\n"; code != 2 || stderr.String() != want {
		t.Errorf("exit code %d, stderr %q", code, &stderr)
	}
}
