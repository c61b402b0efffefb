// Package report holds what a command has found, as a [Report], and prints it in each of the formats in [formats].
// It reads no input and judges nothing: package run fills the Report in, and decides the exit code.
package report

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

// A Report is all that one command has found. A field that does not apply to the command is empty.
type Report struct {
	Command  Command
	ExitCode ExitCode
	// Err says which inputs could not be read or built, or which file could not be written.
	// The rest of the report is about the inputs that could be read.
	Err error

	// Scopes lists the clusters and builds that were judged apart from each other.
	Scopes    []ScopeResult
	Workloads []Workload
	// Findings are in the order of the input. Those that are disabled or in the baseline have been left out.
	Findings []Finding
	// Faults are the errors in the input that kept suggest or simulate from working on a workload.
	Faults diag.List
	// Premises say what all the verdicts rest on.
	Premises []string
	// Caveats are those of the premises that come of this input or these options, and not of how verify works.
	Caveats []string
	// SuggestArgs are the arguments that give suggest the same input, cluster and demands.
	// There are none if the input is no file.
	SuggestArgs []string

	// Base names the revision that the gate has compared with, and Changes lists the verdicts that differ from it.
	Base    string
	Changes []Change
	// MergeBase is the commit that stands for the Base, if that has moved on since the branch left it.
	MergeBase string
	// Accepted lists the parts of the change that no verdict tells of.
	Accepted []Accepted
	// OldFailures are the errors of the builds and files that fail in the base too. They leave the exit code alone.
	OldFailures []string
	// Edit is set if the command was asked to change files, or to show the diff.
	Edit       *Edit
	Simulation *sim.Result

	// Account says how much was judged, and what was not.
	Account Account
	// Remarks are lines about the run itself, such as how many findings the baseline has hidden.
	Remarks []string
	// Rules describes every rule that a finding can name.
	Rules []Rule
	// ShowsNotes is set if the user has asked for the findings that are only notes.
	ShowsNotes bool
}

// A Command is one that gives a [Report].
type Command string

// The commands. The gate is verify with a [Report.Base].
const (
	Lint     Command = "lint"
	Verify   Command = "verify"
	Suggest  Command = "suggest"
	Simulate Command = "simulate"
)

// An ExitCode is what the program ends with.
type ExitCode int

const (
	// Passed says that nothing was found that should fail the run.
	Passed ExitCode = iota
	// Failed says that the input has a fault, a check fails or a diff shows a change.
	Failed
	// Incomplete says that the command could not do all that it was asked to.
	Incomplete
)

// A Scope names a set of objects that are judged together. That is a cluster, or else a build or a folder that has a
// workload of the same name as another, as the overlays dev and prod of one base do. All the rest has the zero Scope.
type Scope struct {
	Cluster string `json:"cluster,omitempty"`
	Build   string `json:"build,omitempty"`
}

// A ScopeResult is what was found out about a scope as a whole.
type ScopeResult struct {
	Scope
	ZoneLosses []verify.ZoneLoss
}

// An ID says which object of which scope is meant. Workloads, findings and changes are joined by it.
type ID struct {
	workload.ID
	// Build tells apart the alternatives that would have the same [workload.ID], as in a [Scope].
	Build string
}

// Qualify returns the ID that an object has in the scope.
func (s Scope) Qualify(id workload.ID) ID {
	id.Cluster = s.Cluster
	return ID{ID: id, Build: s.Build}
}

// Scope returns the scope that the object is in.
func (id ID) Scope() Scope { return Scope{Cluster: id.Cluster, Build: id.Build} }

// A Workload is one workload with its verdicts.
type Workload struct {
	ID ID
	verify.Workload
	// At is a diagnostic without a message. It says where the workload's constraints are, or would be, written.
	At diag.Diagnostic
	// CureAt has, by cause, the place of a cure that is not in the constraints, such as a PodDisruptionBudget.
	CureAt map[string]diag.Diagnostic
	// Reported lists the failed and unknown checks to tell the user of. A baseline or the base has accepted the others.
	Reported []verify.Check
	// Suggestion is set by suggest. If the format shows cures, verify sets it for the [Report.Examples].
	Suggestion *Suggestion
}

// A Suggestion says which constraints and which PodDisruptionBudget a workload should have.
type Suggestion struct {
	verify.Suggestion
	// Written are the constraints that the workload has today.
	Written []corev1.TopologySpreadConstraint
	// Placeholders maps a word that stood in for a placeholder such as ${APP} back to that placeholder.
	Placeholders map[string]string
	// BudgetAdvice says where the budget has to come from, if it cannot be written beside the workload.
	BudgetAdvice string
	// ListAdvice says where the constraints have to be written by hand, if suggest can put them into no file.
	ListAdvice string
	// IsLeftToUser is set if an edit has found no file to write the constraints or the budget to.
	IsLeftToUser bool
}

// A Finding is a diagnostic, with the object that it is about.
type Finding struct {
	// ID has only the scope if the finding is about no object.
	ID ID
	diag.Diagnostic
}

// A Rule describes one kind of finding.
type Rule struct {
	ID       string
	Severity diag.Severity
	// Summary is one line, and Doc says what happens and what to write.
	Summary, Doc string
}

// A Change is a check whose verdict differs from the one in the base.
type Change struct {
	ID ID
	// At is the place of the workload, as in a [Workload].
	At diag.Diagnostic
	// Before is the zero Outcome for a workload that the base does not have.
	Before, After verify.Outcome
	IsWorse       bool
	// IsExempt says that failOn is "never" for the workload, so that the change fails nothing.
	IsExempt bool
	// Differences are the fields that have changed in the workload, its PodDisruptionBudgets and its autoscalers.
	Differences []Difference
}

// IsNew reports whether the base has no verdict to compare with.
func (c Change) IsNew() bool { return c.Before.Verdict == "" }

// A Difference is a field whose value is not the base's. Without a Path, it is an object that only one revision has.
type Difference struct {
	Object string `json:"object"`
	Path   string `json:"path,omitempty"`
	// Before and After are the values as JSON. One is empty if that revision lacks the field.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	File   string `json:"file,omitempty"`
	// Line is 0 if the file, or the object in it, is gone.
	Line int `json:"line,omitempty"`
}

// An Edit says how an attempt to change files has ended.
type Edit struct {
	Outcome EditOutcome
	// Diagnostics are about the edit itself. If one is an error, the edit was refused.
	Diagnostics diag.List
	// Summary is one line, such as "changed 2 workloads in 1 file".
	Summary string
	// LeftToUser has a warning for each suggestion that could be written to no file.
	LeftToUser diag.List
}

// An EditOutcome says what became of the files.
type EditOutcome int

const (
	// Refused says that no file was changed, because of a fault or an error.
	Refused EditOutcome = iota
	// Diffed says that the changes were printed as a diff.
	Diffed
	// Written says that the files were changed.
	Written
)
