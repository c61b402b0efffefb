// Package rule holds the IDs of diagnostics that more than one package reports or acts on. They are frozen.
package rule

// What any command may report.
const (
	// Syntax is input that cannot be read.
	Syntax = "syntax"
	// Limit is input that is too big.
	Limit = "limit"
	// Invalid is what Kubernetes or the trait would refuse.
	Invalid = "invalid"
	// SelectorMissing and SelectorEmpty are constraints that count no pods.
	SelectorMissing = "selector-missing"
	SelectorEmpty   = "selector-empty"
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
	// TraitOnCronJob is a patch that lands beside the CronJob's pod template.
	TraitOnCronJob = "trait-on-cronjob"
)
