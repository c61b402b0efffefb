package config

import "github.com/topospread/topospread/spread/diag"

// FailOn is the least severity of a finding that makes the exit code 1. It is empty where nothing has been said.
type FailOn string

// The values of the key failOn, and of the flag --fail-on.
const (
	FailOnError   FailOn = "error"
	FailOnWarning FailOn = "warning"
	FailOnNote    FailOn = "note"
	FailOnNever   FailOn = "never"
)

// FailOnChoices lists those values, the default first.
var FailOnChoices = []string{string(FailOnError), string(FailOnWarning), string(FailOnNote), string(FailOnNever)}

// Includes reports whether a finding of a severity fails the run.
func (f FailOn) Includes(severity diag.Severity) bool {
	switch f {
	case FailOnError:
		return severity == diag.Error
	case FailOnWarning:
		return severity == diag.Error || severity == diag.Warning
	}
	return f == FailOnNote
}
