package helm

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
)

// This file finds the words with which a chart compares a value, such as "ha" in `if eq .Values.mode "ha"`. On its way
// there a value may pass through variables, helpers and other charts, so helm itself is asked: in a copy of the chart,
// each comparison first shows its operands to a probe. A template can tell us something only by failing, so the chart
// is rendered once more for each list of words that the probe reports.

// comparisons are the functions whose result depends on whether one operand is like another, or is among its keys.
var comparisons = []string{
	"eq", "ne", "lt", "le", "gt", "ge", "deepEqual", "has", "mustHas", "contains", "hasPrefix", "hasSuffix",
	"regexMatch", "mustRegexMatch", "hasKey", "get", "index", "pluck", "dig",
}

// probe takes the watched text, and the list of the reports that it has made before. It prints nothing.
const probe = `{{- define "topospread.probe" -}}
{{- $plain := list "string" "int" "int64" "float64" }}
{{- $isWatched := false }}
{{- range . }}
  {{- if has (kindOf .) $plain }}{{ if contains %[1]q (toString .) }}{{ $isWatched = true }}{{ end }}{{ end }}
{{- end }}
{{- if $isWatched }}
  {{- $others := list }}
  {{- range . }}
    {{- if kindIs "map" . }}{{ range $key, $_ := . }}{{ $others = append $others $key }}{{ end }}
    {{- else if kindIs "slice" . }}{{ $others = concat $others . }}
    {{- else }}{{ $others = append $others . }}{{ end }}
  {{- end }}
  {{- $words := list }}
  {{- range $others }}
    {{- if has (kindOf .) $plain }}
      {{- $word := toString . }}
      {{- if and (regexMatch "\\w" $word) (not (contains %[1]q $word)) }}{{ $words = append $words $word }}{{ end }}
    {{- end }}
  {{- end }}
  {{- $report := toJson $words | b64enc }}
  {{- if and $words (not (has $report (splitList " " %[2]q))) }}{{ fail (print "topospread-words:" $report) }}{{ end }}
{{- end }}
{{- end -}}
`

var probeReport = regexp.MustCompile(`topospread-words:([\w+/=]+)`)

// maxReports bounds the renderings of one release.
const maxReports = 20

// A Watched is the output of a release, with what the chart could do with other values.
type Watched struct {
	Text []byte
	// Words are what the chart has compared the watched text with.
	Words []string
	// Switches are the keys whose default is true or false.
	Switches []string
}

// Watch renders a release, and tells what the chart compares with the values that hold a text.
func (r *Release) Watch(ctx context.Context, s *render.Session, text string) (Watched, error) {
	call, _, err := r.prepare(ctx, s, &render.Output{})
	if err != nil {
		return Watched{}, err
	}
	if err := unpackDependencies(call.Tree); err != nil {
		return Watched{}, err
	}
	var watched Watched
	for name, content := range call.Tree {
		switch {
		case strings.Contains(filepath.ToSlash(name), "/templates/"):
			call.Tree[name] = withProbes(content)
		case filepath.Base(name) == "values.yaml":
			watched.Switches = append(watched.Switches, switchesIn(render.Document(name, content).Node)...)
		}
	}
	probeFile := filepath.Join(chartInTree, "templates", "_topospread.tpl")
	for reports := []string{}; len(reports) <= maxReports; {
		call.Tree[probeFile] = fmt.Appendf(nil, probe, text, strings.Join(reports, " "))
		watched.Text, err = s.Run(ctx, call)
		report := probeReport.FindStringSubmatch(fmt.Sprint(err))
		if report == nil {
			return watched, err
		}
		var words []string
		if list, err := base64.StdEncoding.DecodeString(report[1]); err != nil || json.Unmarshal(list, &words) != nil {
			return watched, errors.New("the chart has imitated the probe")
		}
		reports, watched.Words = append(reports, report[1]), append(watched.Words, words...)
	}
	return watched, fmt.Errorf("the chart compares a value in more than %d ways", maxReports)
}

func switchesIn(values *manifest.Node) (keys []string) {
	for _, f := range values.Entries() {
		if f.Value.Is(manifest.Bool) {
			keys = append(keys, f.Key.Text)
		}
		keys = append(keys, switchesIn(f.Value)...)
	}
	return keys
}

// withProbes returns a template that prints the same, and whose comparisons call the probe.
// A file that cannot be parsed stays as it is: helm ignores it, or else it has refused the chart already.
func withProbes(template []byte) []byte {
	const wholeFile = "topospread.file"
	file, trees := parse.New(wholeFile), map[string]*parse.Tree{}
	file.Mode = parse.SkipFuncCheck
	if _, err := file.Parse(string(template), "", "", trees); err != nil {
		return template
	}
	var p prober
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(trees)) {
		p.visit(trees[name].Root)
		if name == wholeFile {
			out.WriteString(trees[name].Root.String())
		} else {
			out.WriteString("{{define " + strconv.Quote(name) + "}}" + trees[name].Root.String() + "{{end}}")
		}
	}
	return []byte(out.String())
}

// A prober edits the syntax trees of one file.
type prober struct{ variables int }

func (p *prober) visit(node parse.Node) {
	switch n := node.(type) {
	case *parse.ListNode:
		if n != nil {
			p.visitAll(n.Nodes...)
		}
	case *parse.TextNode:
		// The white space that kept a brace apart from the next action is gone.
		if text, endsInBrace := strings.CutSuffix(string(n.Text), "{"); endsInBrace {
			n.Text = []byte(text + `{{"{"}}`)
		}
	case *parse.ActionNode:
		p.visit(n.Pipe)
	case *parse.TemplateNode:
		p.visit(n.Pipe)
	case *parse.ChainNode:
		p.visit(n.Node)
	case *parse.IfNode:
		p.visitAll(n.Pipe, n.List, n.ElseList)
	case *parse.WithNode:
		p.visitAll(n.Pipe, n.List, n.ElseList)
	case *parse.RangeNode:
		p.visitAll(n.Pipe, n.List, n.ElseList)
	case *parse.PipeNode:
		if n != nil {
			p.visitPipeline(n)
		}
	}
}

func (p *prober) visitAll(nodes ...parse.Node) {
	for _, node := range nodes {
		p.visit(node)
	}
}

func (p *prober) visitPipeline(pipeline *parse.PipeNode) {
	var commands []*parse.CommandNode
	for _, command := range pipeline.Cmds {
		p.visitAll(command.Args...)
		if slices.Contains(comparisons, command.Args[0].String()) {
			if len(commands) > 0 { // what is piped in is the last operand
				command.Args, commands = append(command.Args, &parse.PipeNode{Cmds: commands}), nil
			}
			command.Args = []parse.Node{parse.NewIdentifier(p.probed(command))}
		}
		commands = append(commands, command)
	}
	pipeline.Cmds = commands
}

// probed returns the text that stands for a comparison. No operand is worked out twice:
//
//	eq (lower .mode) "ha"
//	or (include "topospread.probe" (list ($topospread1 := (lower .mode)) "ha")) (eq $topospread1 "ha")
func (p *prober) probed(comparison *parse.CommandNode) string {
	var shown, compared []string
	for _, operand := range comparison.Args[1:] {
		first, again := operand.String(), operand.String()
		if _, isPipeline := operand.(*parse.PipeNode); isPipeline {
			p.variables++
			again = fmt.Sprint("$topospread", p.variables)
			first = "(" + again + " := (" + first + "))"
		}
		shown, compared = append(shown, first), append(compared, again)
	}
	return fmt.Sprintf(`or (include "topospread.probe" (list %s)) (%s %s)`,
		strings.Join(shown, " "), comparison.Args[0], strings.Join(compared, " "))
}
