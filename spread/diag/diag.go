// Package diag defines the diagnostics that every part of topospread reports.
//
// Rule IDs, severities, paths and JSON keys are stable. The wording of a
// message is not.
package diag

import (
	"slices"
	"strconv"
	"strings"

	"github.com/topospread/topospread/internal/text/phrase"
)

// Severity says how sure and how serious a diagnostic is.
type Severity string

const (
	// Error is for input that Kubernetes, the trait or a parser refuses, and for a workload that can go down or stall.
	Error Severity = "error"
	// Warning is for input that is accepted but very likely not what was meant.
	Warning Severity = "warning"
	// Note is advice.
	Note Severity = "note"
)

// A Diagnostic is one thing to say about one place in the input. A part of the
// place that is unknown holds its zero value.
type Diagnostic struct {
	// Rule identifies the kind of diagnostic; it is "invalid" for what Kubernetes would refuse.
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	File     string   `json:"file"`
	// Line and Column count from 1, Column in characters.
	Line   int `json:"line"`
	Column int `json:"column"`
	// Object names the Kubernetes object, as Kind/name or Kind/namespace/name.
	Object string `json:"object"`
	// Origin names what the object was rendered from, where File does not say so: a chart's template, a
	// kustomization, or a component of an Application. Its wording is not stable.
	Origin string `json:"origin,omitempty"`
	// Path leads from the top of the object or file to the value, as in constraints[0].maxSkew.
	Path string `json:"path"`
	// Message says what is wrong and what to do.
	Message string `json:"message"`
}

// Error returns "file:line:column: severity: object: path: message" without the
// parts that are unknown. It is one line and safe to print: characters that a
// terminal would act on are escaped.
func (d Diagnostic) Error() string {
	place := d.File
	if d.Line > 0 {
		place += ":" + strconv.Itoa(d.Line)
	}
	if d.Column > 0 {
		place += ":" + strconv.Itoa(d.Column)
	}
	object := d.Object
	if d.Origin != "" {
		object = strings.TrimSpace(object + " from " + d.Origin)
	}
	parts := []string{strings.TrimPrefix(place, ":"), string(d.Severity), object, d.Path, d.Message}
	if place == "" {
		parts = []string{object, string(d.Severity), d.Path, d.Message}
	}
	return phrase.Printable(strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ": "))
}

// A List holds diagnostics in the order of the input. Where a function says
// that its error is a List, [errors.As] reaches both the List and its first Diagnostic.
type List []Diagnostic

// Err returns the errors among l as a List, or nil if there is none.
func (l List) Err() error {
	errs := slices.DeleteFunc(slices.Clone(l), func(d Diagnostic) bool { return d.Severity != Error })
	if len(errs) == 0 {
		return nil
	}
	return errs
}

// Error returns one line for each diagnostic.
func (l List) Error() string {
	lines := make([]string, len(l))
	for i, d := range l {
		lines[i] = d.Error()
	}
	return strings.Join(lines, "\n")
}

// Unwrap returns the diagnostics, for [errors.As].
func (l List) Unwrap() []error {
	errs := make([]error, len(l))
	for i, d := range l {
		errs[i] = d
	}
	return errs
}
