// Package cli is the topospread command line, with a file for each command.
package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/text/phrase"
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
	// name is what the user types to run it.
	name           string
	reader         *source.Reader
	stdout, stderr report.Stream
	// rawStderr is stderr without the buffer, for another process.
	rawStderr io.Writer
	// order lists the inputs' names, by which diagnostics are sorted.
	order []string
}

// Run runs the command line and returns its exit code.
func Run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{
		name:      commandName(os.Args[0]),
		stdout:    report.NewStream(stdout),
		stderr:    report.NewStream(stderr),
		rawStderr: stderr,
	}
	a.reader = source.NewReader(stdin, a.stdout.IsTerminal || a.stderr.IsTerminal)
	defer a.reader.Close()
	root := a.rootCommand()
	root.SetArgs(append([]string{}, args...)) // given nil, cobra reads os.Args
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	err := a.complain(nil, root.Execute())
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
	said := map[string]bool{"": true} // clusters may share a build that fails
	for line := range strings.Lines(err.Error()) {
		line = strings.TrimSpace(line)
		if !said[line] {
			said[line] = true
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
Exit codes: 0 fine; 1 the input has a fault, a check fails or --diff shows a
change; 2 a wrong call, or a file that cannot be opened, built or written.`,
		Example: `  topospread render params.yaml
  topospread verify .
  topospread suggest --diff .`,
		Version:          version(),
		SilenceErrors:    true,
		SilenceUsage:     true,
		Args:             noSuchCommand,
		PersistentPreRun: prepareCompletion,
		RunE:             func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	root.SetFlagErrorFunc(explainFlagError)
	addGroup := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	addGroup("Work with parameter files and the trait",
		a.vetCommand(), a.renderCommand(), a.definitionCommand(), a.schemaCommand())
	addGroup("Check workloads before they ship", a.lintCommand(), a.verifyCommand(), a.suggestCommand())
	addGroup("Put constraints where they are needed",
		a.applyCommand(), a.importCommand(), a.exportCommand(), a.pruneCommand())
	addGroup("See where pods land", a.simulateCommand(), a.statusCommand())
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: a.name}
	return root
}

// commandName is "kubectl topospread" for a program that is named as kubectl's plugins are.
func commandName(program string) string {
	if strings.HasPrefix(filepath.Base(program), "kubectl-topospread") {
		return "kubectl topospread"
	}
	return "topospread"
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// say writes a line that is not data.
func (a *app) say(line string) {
	a.stderr.Print(phrase.Printable(line) + "\n")
}

func (a *app) sayf(format string, args ...any) { a.say(fmt.Sprintf(format, args...)) }

func (a *app) printer() report.Printer {
	return report.Printer{
		Stdout: a.stdout, Stderr: a.stderr, Program: a.name, Version: version(), Source: a.reader.Text,
	}
}

// text returns the style of the text that goes to s.
func (a *app) text(s report.Stream) report.Text { return a.printer().TextFor(s) }

// complain writes diagnostics, and any that err is, to stderr. It returns what the command should end with.
func (a *app) complain(diagnostics diag.List, err error) error {
	var faults diag.List
	if errors.As(err, &faults) {
		diagnostics = append(diagnostics, faults...)
		err = nil
	}
	slices.SortStableFunc(diagnostics, report.InOrderOf(a.order))
	a.stderr.Print(a.text(a.stderr).Diagnostics(diagnostics))
	return failIf(diagnostics.Err() != nil, err)
}

// failIf returns the errors if there are any, and else errFault if the input has a fault.
func failIf(hasFault bool, errs ...error) error {
	if err := errors.Join(errs...); err != nil || !hasFault {
		return err
	}
	return errFault
}
