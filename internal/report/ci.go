package report

import (
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/lint"
)

func withPath(d diag.Diagnostic) string {
	if d.Path == "" {
		return d.Message
	}
	return d.Path + ": " + d.Message
}

// GitHub writes the workflow commands that annotate a pull request.
func GitHub(w io.Writer, list diag.List) error {
	message := strings.NewReplacer("%", "%25")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	for _, d := range list {
		level := map[diag.Severity]string{diag.Error: "error", diag.Warning: "warning", diag.Note: "notice"}[d.Severity]
		_, err := fmt.Fprintf(w, "::%s file=%s,line=%d,col=%d,title=%s::%s\n", level,
			property.Replace(phrase.Printable(filepath.ToSlash(d.File))), d.Line, d.Column, d.Rule, message.Replace(phrase.Printable(withPath(d))))
		if err != nil {
			return err
		}
	}
	return nil
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifRule struct {
	ID               string    `json:"id"`
	ShortDescription sarifText `json:"shortDescription"`
	FullDescription  sarifText `json:"fullDescription"`
	Default          struct {
		Level diag.Severity `json:"level"`
	} `json:"defaultConfiguration"`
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
			Region struct {
				StartLine   int `json:"startLine"`
				StartColumn int `json:"startColumn"`
			} `json:"region"`
		} `json:"physicalLocation"`
	} `json:"locations"`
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
		ColumnKind string        `json:"columnKind"`
		Results    []sarifResult `json:"results"`
	} `json:"runs"`
}

// SARIF writes a SARIF 2.1.0 log.
func SARIF(w io.Writer, list diag.List, version string) error {
	log := sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0"}
	run := &log.Runs[0]
	driver := &run.Tool.Driver
	driver.Name, driver.Version, run.ColumnKind, run.Results = "topospread", version, "unicodeCodePoints", make([]sarifResult, len(list))
	addRule := func(id, summary, doc string, severity diag.Severity) {
		r := sarifRule{ID: id, ShortDescription: sarifText{summary}, FullDescription: sarifText{doc}}
		r.Default.Level = severity
		driver.Rules = append(driver.Rules, r)
	}
	for _, r := range lint.Rules() {
		addRule(r.ID, r.Summary, r.Doc, r.Severity)
	}
	for i, d := range list {
		if !slices.ContainsFunc(driver.Rules, func(r sarifRule) bool { return r.ID == d.Rule }) {
			addRule(d.Rule, "The file cannot be read", "The file is malformed, or past a limit.", d.Severity)
		}
		run.Results[i] = sarifResult{RuleID: d.Rule, Level: d.Severity, Message: sarifText{withPath(d)}}
		location := &run.Results[i].Locations[0].Physical
		location.Artifact.URI, location.Region.StartLine, location.Region.StartColumn = fileURI(d.File), max(d.Line, 1), max(d.Column, 1)
	}
	return Indented(w, log)
}

func fileURI(file string) string {
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(file))}
	if filepath.IsAbs(file) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
