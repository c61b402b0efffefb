// Package rule holds the IDs of diagnostics that more than one package reports or acts on. They are frozen.
package rule

import (
	"strings"
	"unicode"

	"github.com/topospread/topospread/internal/text/phrase"
)

// What any command may report.
const (
	// Syntax is input that cannot be read.
	Syntax = "syntax"
	// Limit is input that is too big.
	Limit = "limit"
	// Invalid is what Kubernetes or the trait would refuse.
	Invalid = "invalid"
	// NothingChecked is input that has nothing to judge.
	NothingChecked = "nothing-checked"
	// OutageBlocks and TaintedDomain are the rules whose fix is nodeTaintsPolicy: Honor.
	OutageBlocks  = "outage-blocks"
	TaintedDomain = "tainted-domain"
	// Placeholder is a value that is filled in later.
	Placeholder = "placeholder"
	// GatedField is a field that Kubernetes has only behind a gate that is off.
	GatedField = "gated-field"
	// Edit is a change that cannot be made safely.
	Edit = "edit"
	// LabelKeyAbsent is a key of matchLabelKeys that the pods never get.
	LabelKeyAbsent = "label-key-absent"
	// SelectorMissing and SelectorEmpty are constraints that count no pods.
	SelectorMissing = "selector-missing"
	SelectorEmpty   = "selector-empty"
	// SameKey is a hard and a soft constraint on one topology key.
	SameKey = "same-key"
	// SelectorNegative is a constraint that counts every pod but some.
	SelectorNegative = "selector-negative"
)

// What is reported for parameter files and Applications.
const (
	// NotParameters is input that holds something else.
	NotParameters = "not-parameters"
	// UnknownField is a field that the trait drops.
	UnknownField = "unknown-field"
	// UnquotedString is a bare scalar that other YAML readers do not take for a string.
	UnquotedString = "unquoted-string"
	// TraitName is a near miss of the trait's name.
	TraitName = "trait-name"
	// TraitPreset is a use of a trait that leaves the constraints to its definition.
	TraitPreset = "trait-preset"
	// TraitOnCronJob is a patch that lands beside the CronJob's pod template.
	TraitOnCronJob = "trait-on-cronjob"
	// TraitMissesWorkload is a patch that lands on an object, or in a field, where it does nothing.
	TraitMissesWorkload = "trait-misses-workload"
	// NotEvaluated is an Application, or a part of one, that was not evaluated.
	NotEvaluated = "not-evaluated"
	// StrategicPatch is a list that a strategic merge patch, as kubectl and KubeVela send it, would corrupt.
	StrategicPatch = "strategic-patch"
)

// What is reported on export.
const (
	// LeftOut is a field that the other system cannot express.
	LeftOut = "left-out"
	// ProviderVersion is a field that not every Terraform provider takes.
	ProviderVersion = "provider-version"
)

// What verify reports where a ready pod may not be serving.
const (
	// NoReadinessProbe is replicas behind a Service that count as ready as soon as they start.
	NoReadinessProbe = "no-readiness-probe"
	// LocalTraffic is a Service that drops traffic on the nodes without one of its pods.
	LocalTraffic = "local-traffic"
)

// NotProved is a workload with a check that held in all that was tried, which was not all.
const NotProved = "not-proved"

// IgnoreAnnotation lists the rules that an object is not held to.
const IgnoreAnnotation = "topospread/ignore"

// Split returns the IDs in the value of an ignore annotation.
func Split(ids string) []string {
	return strings.FieldsFunc(ids, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// NoSuch says that id is none of the known rules.
func NoSuch(id string, known []string) string {
	if near, ok := phrase.Nearest(id, known); ok {
		return "there is no rule " + phrase.Quote(id) + "; did you mean " + near + "?"
	}
	return "there is no rule " + phrase.Quote(id) + "; topospread lint --explain all lists them"
}
