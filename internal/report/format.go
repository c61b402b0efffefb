package report

import (
	"fmt"
	"slices"

	"github.com/topospread/topospread/internal/text/phrase"
)

// A Format is one value of the flag --output.
type Format struct {
	Name string
	// ShowsCures says that verify must also work out the suggestions, which takes time.
	ShowsCures bool
	// DrawsStories says that verify must also record where the pods are at each step of a failure.
	DrawsStories bool

	printers printers
}

// printers holds the function that prints the report of each command that offers a format.
type printers map[Command]func(Printer, *Report) error

// formats lists every format. The first is the default. To add one, write its function and name it here.
var formats = []Format{
	{Name: "text", ShowsCures: true, printers: printers{
		Lint: findingsAsText, Verify: verdictsAsText, Suggest: suggestionsAsText, Simulate: simulationAsText,
	}},
	{Name: "params", printers: printers{Suggest: suggestionsAsParameters}},
	{Name: "json", printers: printers{
		Lint: findingsAsJSON, Verify: verdictsAsJSON, Suggest: suggestionsAsJSON, Simulate: simulationAsJSON,
	}},
	{Name: "sarif", printers: printers{Lint: findingsAsSARIF, Verify: findingsAsSARIF}},
	{Name: "github", printers: printers{Lint: findingsAsAnnotations, Verify: findingsAsAnnotations}},
	{Name: "markdown", ShowsCures: true, printers: printers{
		Verify: verdictsAsMarkdown, Suggest: suggestionsAsMarkdown,
	}},
	{Name: "html", ShowsCures: true, DrawsStories: true, printers: printers{Verify: verdictsAsHTML}},
}

// FormatNames returns the names of the formats that a command offers, the default first.
func FormatNames(command Command) (names []string) {
	for _, f := range formats {
		if f.printers[command] != nil {
			names = append(names, f.Name)
		}
	}
	return names
}

// FormatNamed returns a format, or the zero Format if there is none of that name.
func FormatNamed(name string) Format {
	i := slices.IndexFunc(formats, func(f Format) bool { return f.Name == name })
	if i < 0 {
		return Format{}
	}
	return formats[i]
}

// A Printer prints reports. The answer goes to Stdout, and whatever is said about the run itself to Stderr.
type Printer struct {
	Stdout, Stderr Stream
	// Program is what the user types to run topospread, for the commands that are printed. Version is its version.
	Program, Version string
	// Verbose lifts the limits on how much is listed.
	Verbose bool
	// Root is the top of the repository. The paths in SARIF and in annotations start there, so that they fit a diff.
	Root string
	// Source returns the content of a file, so that a line of it can be quoted, or nil if it cannot be had.
	Source func(file string) []byte
}

// Print prints a report in a format. It leaves [Report.Err] to the caller.
func (p Printer) Print(r *Report, format Format) error {
	printAnswer := format.printers[r.Command]
	if printAnswer == nil {
		return fmt.Errorf("%s has no format %s", r.Command, phrase.Quote(format.Name))
	}
	p.Stderr.Print(p.TextFor(p.Stderr).Diagnostics(r.Faults))
	if r.Edit != nil {
		p.printEdit(r)
	}
	for _, remark := range r.Remarks {
		p.say(remark)
	}
	for _, failure := range r.OldFailures {
		if !r.Account.hasDetail(failure) { // the account comes last, and has the remedy too
			p.say("as in the base: " + failure)
		}
	}
	// A diff is the answer itself, and an edit that was refused has none.
	if r.Edit == nil || r.Edit.Outcome == Written {
		if err := printAnswer(p, r); err != nil {
			return err
		}
	}
	p.Stderr.Print(r.Account.Text(pastTense[r.Command], p.Verbose))
	if format.Name == formats[0].Name && r.Edit == nil {
		p.Stderr.Print(p.TextFor(p.Stderr).lastLine(r))
	}
	if r.Edit != nil && len(r.Edit.LeftToUser) > 0 {
		p.say(r.Edit.Summary)
	}
	return nil
}

// lastLine returns the command that writes the cures which are shown, or "" if there is none.
func (t Text) lastLine(r *Report) string {
	if r.Command == Suggest {
		return t.call(r.callToWrite())
	}
	return t.call(r.oneCommand(r.Actions()))
}

var pastTense = map[Command]string{Lint: "checked", Verify: "verified", Suggest: "verified", Simulate: "simulated"}

func (p Printer) printEdit(r *Report) {
	text := p.TextFor(p.Stderr)
	p.Stderr.Print(text.Diagnostics(r.Edit.Diagnostics))
	if r.Edit.Outcome == Diffed {
		// The diff cannot show what is left to the user, or what was held back.
		leftToUser := slices.DeleteFunc(slices.Clone(r.Workloads), func(w Workload) bool {
			return !w.Suggestion.IsLeftToUser
		})
		if len(leftToUser) > 0 {
			p.Stderr.Print(text.suggestions(groupSuggestions(leftToUser), false))
		}
		p.Stderr.Print(text.heldBackLines(r.Workloads))
	}
	p.Stderr.Print(text.Diagnostics(oncePerPlace(r.Edit.LeftToUser)))
	if len(r.Edit.LeftToUser) == 0 { // else it is the last line, where it is not overlooked
		p.say(r.Edit.Summary)
	}
}

// TextFor returns the style of text that suits a stream. Only a terminal gets color and quoted lines.
func (p Printer) TextFor(s Stream) Text {
	t := Text{program: p.Program, verbose: p.Verbose, color: s.HasColor()}
	if s.IsTerminal {
		t.source = p.Source
	}
	return t
}

// answerText returns the style of a report's answer on Stdout.
func (p Printer) answerText(r *Report) Text {
	t := p.TextFor(p.Stdout)
	t.showsNotes = r.ShowsNotes
	return t
}

// answer writes the text of an answer.
func (p Printer) answer(text string) error {
	_, err := p.Stdout.WriteString(text)
	return err
}

// say writes a line that is no part of the answer.
func (p Printer) say(line string) { p.Stderr.Print(phrase.Printable(line) + "\n") }
