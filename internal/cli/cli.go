// Package cli is the topospread command line, with a file for each command.
package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/topospread/topospread/internal/files"
	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/spread/diag"
)

// The exit codes.
const (
	exitFine  = 0
	exitFault = 1 // in the input
	exitCall  = 2 // a wrong call, or a file that could not be opened or written
)

// errFault ends a command that has already said what is wrong with its input.
var errFault = errors.New("the input has a fault")

// An app is one run of the command line.
type app struct {
	stdin          io.Reader
	stdout, stderr stream
	// rawStderr is stderr without the buffer, for another process.
	rawStderr io.Writer
	// stdinCopy keeps what was read from stdin, if lines may have to be quoted from it.
	stdinCopy cappedBuffer
	// stdinKept says that stdinCopy is all of stdin.
	stdinKept bool
	// parameters is the file that -p named.
	parameters     []byte
	parametersName string
	// stdinTaken says that an argument or flag stands for stdin.
	stdinTaken bool
	// quiet holds back the count of skipped files, during the first of two readings.
	quiet bool
	// skipOthers treats named files as if they had been found in a folder.
	skipOthers bool
}

// A stream is an output. Its write errors are sticky, and reported once at the end.
type stream struct {
	*bufio.Writer
	terminal bool
}

func newStream(w io.Writer) stream {
	file, ok := w.(*os.File)
	return stream{bufio.NewWriterSize(w, 64<<10), ok && term.IsTerminal(int(file.Fd()))}
}

func (s stream) print(text string) { _, _ = s.WriteString(text) }

func (s stream) color() bool {
	return s.terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// Run runs the command line and returns its exit code.
func Run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: newStream(stdout), stderr: newStream(stderr), rawStderr: stderr}
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...)) // given nil, cobra reads os.Args
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	err := root.Execute()
	if flushErr := a.stdout.Flush(); flushErr != nil {
		err = files.Explain("write", "the output", flushErr)
	}
	defer func() { _ = a.stderr.Flush() }() // there is nowhere else to say that it failed
	switch {
	case err == nil:
		return exitFine
	case errors.Is(err, errFault):
		return exitFault
	}
	for line := range strings.Lines(err.Error()) {
		if line = strings.TrimSpace(line); line != "" {
			a.say("topospread: " + line)
		}
	}
	return exitCall
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "topospread",
		Short: "Write, check and simulate Kubernetes pod topology spread constraints",
		Long: `Write, check and simulate Kubernetes pod topology spread constraints.

A parameter file is "constraints: [...]" in YAML, JSON or CUE.
Exit codes: 0 fine, 1 the input has a fault, 2 a wrong call or a file that
cannot be opened or written.`,
		Example: `  topospread vet params.yaml
  topospread render params.yaml`,
		Version:          version(),
		SilenceErrors:    true,
		SilenceUsage:     true,
		Args:             noSuchCommand,
		PersistentPreRun: prepareCompletion,
		RunE:             func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	root.SetFlagErrorFunc(explainFlagError)
	root.AddCommand(
		a.renderCommand(), a.vetCommand(), a.definitionCommand(), a.schemaCommand(),
		a.applyCommand(), a.importCommand(), a.lintCommand(), a.exportCommand(), a.pruneCommand(),
		a.simulateCommand(), a.statusCommand(),
	)
	return root
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// say writes a line that is not data.
func (a *app) say(line string) {
	a.stderr.print(phrase.Printable(line) + "\n")
}

func (a *app) sayf(format string, args ...any) { a.say(fmt.Sprintf(format, args...)) }

// text returns the printer for diagnostics that go to s.
func (a *app) text(s stream) report.Text {
	t := report.Text{Color: s.color()}
	if s.terminal {
		t.Source = a.source
	}
	return t
}

// complain writes the warnings and the diagnostics in err, all of one file, to
// stderr. It returns errFault in place of diagnostics, and any other error as it is.
func (a *app) complain(warnings diag.List, err error) error {
	var faults diag.List
	if errors.As(err, &faults) {
		warnings, err = append(warnings, faults...), errFault
		report.Sort(warnings)
	}
	_ = a.text(a.stderr).Write(a.stderr, warnings) // there is nowhere else to say it
	return err
}
