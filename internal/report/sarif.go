package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/spread/diag"
)

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID               string    `json:"id"`
	ShortDescription sarifText `json:"shortDescription"`
	FullDescription  sarifText `json:"fullDescription"`
	Help             sarifText `json:"help"`
	Default          struct {
		Level diag.Severity `json:"level"`
	} `json:"defaultConfiguration"`
}

type sarifRegion struct {
	StartLine   int `json:"startLine"`
	StartColumn int `json:"startColumn"`
	EndLine     int `json:"endLine"`
	EndColumn   int `json:"endColumn"`
}

type sarifResult struct {
	RuleID    string        `json:"ruleId"`
	Level     diag.Severity `json:"level"`
	Message   sarifText     `json:"message"`
	Locations [1]struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region sarifRegion `json:"region"`
		} `json:"physicalLocation"`
	} `json:"locations"`
	Fingerprints struct {
		// Primary has the one name that GitHub reads.
		Primary string `json:"primaryLocationLineHash"`
	} `json:"partialFingerprints"`
}

type sarifLog struct {
	Schema  string `json:"$schema"`
	Version string `json:"version"`
	Runs    [1]struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		// Automation has the category under which GitHub keeps the results.
		Automation struct {
			ID string `json:"id"`
		} `json:"automationDetails"`
		ColumnKind string        `json:"columnKind"`
		Results    []sarifResult `json:"results"`
	} `json:"runs"`
}

// MaxSARIFResults is the most that GitHub takes in one run.
const MaxSARIFResults = 25_000

// A fingerprint is what stays the same of a finding when lines move, lists are reordered and messages are reworded.
// GitHub follows an alert from commit to commit by its hash.
type fingerprint struct{ file, object, rule, path string }

// findingsAsSARIF prints a SARIF 2.1.0 log of the findings, or of the most severe ones if they are too many.
func findingsAsSARIF(p Printer, r *Report) error {
	list := r.annotations()
	log := sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0"}
	if len(list) > MaxSARIFResults {
		p.say(fmt.Sprintf("GitHub takes at most %d results, so the %d least severe are left out",
			MaxSARIFResults, len(list)-MaxSARIFResults))
		slices.SortStableFunc(list, func(a, b diag.Diagnostic) int { return loudestFirst(a.Severity, b.Severity) })
		list = list[:MaxSARIFResults]
	}
	run := &log.Runs[0]
	run.Automation.ID = "topospread/" + string(r.Command) + "/"
	run.ColumnKind = "unicodeCodePoints"
	run.Results = make([]sarifResult, len(list))
	run.Tool.Driver.Name = "topospread"
	run.Tool.Driver.Version = p.Version
	run.Tool.Driver.Rules = sarifRules(r.Rules, list)
	lines := lineFinder{source: p.Source}
	seen := map[fingerprint]int{}
	for i, d := range list {
		path := fieldpath.Path(d.Path).WithoutIndexes()
		key := fingerprint{RelativeTo(p.Root, d.File), d.Object, d.Rule, string(path)}
		seen[key]++
		result := sarifResult{RuleID: d.Rule, Level: d.Severity, Message: sarifText{withoutPlace(d)}}
		result.Fingerprints.Primary = fmt.Sprintf("%.8x:%d", sha256.Sum256(fmt.Appendf(nil, "%q", key)), seen[key])
		result.Locations[0].Physical.Artifact.URI = fileURI(key.file, d.File)
		result.Locations[0].Physical.Region = regionOf(d, lines.line(d))
		run.Results[i] = result
	}
	return Indented(p.Stdout, log)
}

// sarifRules describes the known rules, and those of the diagnostics on files that cannot be read.
func sarifRules(known []Rule, list diag.List) (described []sarifRule) {
	rules := slices.Clone(known)
	if slices.ContainsFunc(list, func(d diag.Diagnostic) bool { return d.Rule == acceptedRule.ID }) {
		rules = append(rules, acceptedRule)
	}
	for _, d := range list {
		if !slices.ContainsFunc(rules, func(r Rule) bool { return r.ID == d.Rule }) {
			rules = append(rules, Rule{
				ID:       d.Rule,
				Severity: d.Severity,
				Summary:  "The file cannot be read",
				Doc:      "The file is malformed, or past a limit.",
			})
		}
	}
	for _, r := range rules {
		rule := sarifRule{
			ID:               r.ID,
			ShortDescription: sarifText{r.Summary},
			FullDescription:  sarifText{r.Doc},
			Help:             sarifText{r.Doc},
		}
		rule.Default.Level = r.Severity
		described = append(described, rule)
	}
	return described
}

// firstWord matches a key or a scalar.
var firstWord = regexp.MustCompile(`^("(\\.|[^"\\])*"|'[^']*'|[^\s:,\]}]+)`)

// regionOf covers the word that a diagnostic points at.
func regionOf(d diag.Diagnostic, line string) sarifRegion {
	r := sarifRegion{StartLine: max(d.Line, 1), StartColumn: max(d.Column, 1), EndLine: max(d.Line, 1)}
	word := firstWord.FindString(fromColumn(line, r.StartColumn))
	r.EndColumn = r.StartColumn + max(utf8.RuneCountInString(word), 1)
	return r
}

// fileURI is relative for a file in the repository, and else absolute.
func fileURI(relative, file string) string {
	uri := url.URL{Path: cmp.Or(relative, ".")}
	if absolute, err := filepath.Abs(file); err == nil && strings.HasPrefix(relative, "../") {
		uri = url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/")}
	}
	return uri.String()
}
