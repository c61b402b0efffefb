package verify

import (
	"slices"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/sim"
)

// A Check is something that must hold after any history. Its name is also the rule of its findings.
type Check string

// The checks.
const (
	// Schedules holds if every pod gets a node, at every replica count that the autoscaler allows.
	Schedules Check = "schedules"
	// RollsOut holds if a rollout finishes.
	RollsOut Check = "rolls-out"
	// Drains holds if a drain of any one node finishes: budgets let the pods go, and none lands on that node again.
	Drains Check = "drains"
	// SurvivesRollout holds if enough pods are ready at every moment of a rollout, even if no new pod ever is.
	SurvivesRollout Check = "survives-rollout"
	// SurvivesUpgrade holds if enough pods are ready at every moment while the nodes are drained one after another,
	// each drain waiting only for its evictions, and if no PodDisruptionBudget blocks a drain. Where drains block only
	// because several come at once, enough pods must be left when they are forced.
	SurvivesUpgrade Check = "survives-upgrade"
	// SurvivesNode and SurvivesZone hold if, at the moment that any one node or zone fails, enough ready pods are left.
	SurvivesNode Check = "survives-node"
	SurvivesZone Check = "survives-zone"
	// Recovers holds if, while that node or zone stays down, all replicas run again.
	Recovers Check = "recovers"
)

// Checks lists all the checks.
func Checks() []Check { return convert[Check](check.Names()) }

// NotProved is the rule of the note on a workload with a check that held only in a sample.
const NotProved = rule.NotProved

// A Verdict is what came of a check.
type Verdict string

// The verdicts.
const (
	// Guaranteed holds in every state, whichever of the nodes that pass the filters the scheduler picks.
	Guaranteed Verdict = "guaranteed"
	// Likely holds while scores go as modeled, however ties fall; or, unless it is exhaustive, in all that was sampled.
	Likely Verdict = "likely"
	// Fails is broken by some order of events and ties.
	Fails Verdict = "fails"
	// Unknown depends on something that is not modeled or not given.
	Unknown Verdict = "unknown"
)

// A Result has the verdicts. The command line's JSON has the same keys, and some of its own.
type Result struct {
	Workloads []Workload `json:"workloads"`
	// Findings has one for each check that fails or is unknown, each fault in a workload, and each that is [NotProved].
	Findings []Finding `json:"findings"`
	// ZoneLosses says what losing each zone costs in one run, if the nodes were given.
	ZoneLosses []ZoneLoss `json:"zoneLosses,omitempty"`
	// Premises say what all the verdicts rest on. The wording is not stable.
	Premises []string `json:"premises"`
	// Caveats are those of the Premises that come of this cluster or these options, and are not true of every run.
	Caveats []string `json:"-"`
}

// Needs returns the least cluster that meets the needs of every workload that states any, or nil if none does.
func (r Result) Needs() *Needs {
	var largest check.Needs
	for _, w := range r.Workloads {
		if w.Needs != nil {
			largest.Zones = max(largest.Zones, w.Needs.Zones)
			largest.NodesPerZone = max(largest.NodesPerZone, w.Needs.NodesPerZone)
		}
	}
	if largest.NodesPerZone == 0 {
		return nil
	}
	return needsOf(&largest)
}

// Needs stands for every cluster with at least so many zones, and at least so many workers in each, with or without
// control-plane nodes.
type Needs struct {
	// Nodes is the number of workers in the smallest such cluster.
	Nodes int `json:"nodes"`
	// Zones is 0 if the nodes need no label for one.
	Zones        int `json:"zones"`
	NodesPerZone int `json:"nodesPerZone"`
}

// OK reports whether no finding is an error. That is also so if there was no workload to judge.
func (r Result) OK() bool {
	return !slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity == diag.Error })
}

// A Finding is a diagnostic on an object.
type Finding struct {
	diag.Diagnostic
	// Kind, Namespace and Name say which workload it is about, as in a [Workload].
	Kind      string `json:"-"`
	Namespace string `json:"-"`
	Name      string `json:"-"`
	// Index is that of the object in the input, or -1 for a workload that is known only from its pods.
	// For the rule local-traffic it is that of the Service, in which Path lies.
	Index int `json:"-"`
}

// A Workload has the checks that apply to its kind.
type Workload struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Index is as in a [Finding].
	Index int `json:"-"`
	// Replicas is how many pods it starts with.
	Replicas int       `json:"replicas"`
	Checks   []Outcome `json:"checks"`
	Exposure Exposure  `json:"exposure"`
	// DependsOn lists, as Kind/namespace/name, the workloads whose Service it names as a host in its environment or
	// its arguments, and those behind a webhook that fails closed and matches its pods. AdmittedBy has those of them
	// that it needs only for the webhook, and so only to get new pods.
	DependsOn  []string `json:"dependsOn,omitempty"`
	AdmittedBy []string `json:"admittedBy,omitempty"`
	// ImpairedBy lists the checks that are failed by a workload which it depends on, at any distance.
	// It changes no verdict.
	ImpairedBy []Check `json:"impairedBy,omitempty"`
	// Deadlocks are the webhooks for which it fails [Recovers].
	Deadlocks []Deadlock `json:"deadlocks,omitempty"`
	// MinAvailable is how many pods had to stay ready, as in [Options]. It is empty if no check is about that.
	MinAvailable string `json:"minAvailable,omitempty"`
	// Group names the workloads whose ready pods count together toward that, this one included, as
	// Kind/namespace/name. It is empty for a workload that is judged alone.
	Group []string `json:"group,omitempty"`
	// Needs says on which clusters the checks that hold, other than [Recovers], are guaranteed, if no node is full.
	// It is nil where that cannot be shown, as for a pass that rests on scores, and if the nodes were given.
	Needs *Needs `json:"needs,omitempty"`
	// MadeUpCluster describes the nodes that were made up for it, if any were. The wording is not stable.
	MadeUpCluster string `json:"madeUpCluster,omitempty"`
	// Assumed says what else was taken for granted, for want of an object in the input. The wording is not stable.
	Assumed []string `json:"assumed,omitempty"`
	// Remedies say how to give the input a value that it lacks, and that verdicts depend on. The wording is not stable.
	Remedies []string `json:"remedies,omitempty"`
}

// Outcome returns that of a check. ok is false if the check does not apply, or was left out.
func (w Workload) Outcome(check Check) (outcome Outcome, ok bool) {
	i := slices.IndexFunc(w.Checks, func(o Outcome) bool { return o.Check == check })
	if i < 0 {
		return Outcome{}, false
	}
	return w.Checks[i], true
}

// An Outcome is a verdict and, for a failure, how it comes about. The wording of Reason and Story is not stable.
type Outcome struct {
	Check   Check   `json:"check"`
	Verdict Verdict `json:"verdict"`
	Grade   Grade   `json:"grade"`
	// Exhaustive says that the verdict does not rest on a sample.
	Exhaustive bool `json:"exhaustive"`
	// Severity is that of the finding, for a check that fails or is unknown, and Reason says why it does or is.
	Severity diag.Severity `json:"severity,omitempty"`
	Reason   string        `json:"reason,omitempty"`
	// Cause is a word for the kind of reason, such as "one-replica" or "no-budget". Later releases may add more.
	Cause string `json:"cause,omitempty"`
	// Cure is set where the usual cure of that cause does not fit, as for an operator's resource.
	Cure string `json:"cure,omitempty"`

	// Steps lead from the deployment to the failure, as [sim.ParseStep] reads them. Story tells them in sentences.
	Steps []string `json:"steps"`
	Story []string `json:"story,omitempty"`
	// Scenes has one for each sentence of the Story, given [Options.Scenes]. The last is the moment that the check
	// breaks. For a check of survival they also have the pods of the workload's group. There are none for a failure
	// that has no Replay.
	Scenes []sim.Scene `json:"-"`
	// Ready counts the ready pods in each domain at the moment that it breaks. For a loss, that is just before.
	Ready map[string]int `json:"ready,omitempty"`
	// Of so many Runs of those steps with ordinary timing and random ties, FailedRuns broke the check.
	// For SurvivesRollout and SurvivesUpgrade, they left the pods where the worst timing and order would break it.
	Runs       int `json:"runs,omitempty"`
	FailedRuns int `json:"failedRuns,omitempty"`
	// Replay is the arguments of topospread that show the failure. Here they lack
	// those that name the input and a given cluster.
	Replay []string `json:"replay"`
}

// A Grade says how bad an outcome is. From the best to the worst, it is "proved" (or, in the same place,
// "proved-given-room": as long as other workloads leave room on the nodes),
// "holds-as-scored" (the verdict [Likely]), "fails-rarely" (only after a scale-down, an earlier loss, a replaced node
// or several nodes drained at once), "fails-ordinarily" or "fails-every-time" (one replica, Recreate, no
// PodDisruptionBudget). An [Unknown] outcome is "not-judged".
type Grade string

// Worse reports whether a check has a worse [Grade] after a change than before it. To become [Unknown] is worse too,
// but nothing is worse than to have been unknown. Severity plays no part.
func Worse(before, after Outcome) bool {
	return check.Worse(check.Grade(before.Grade), check.Grade(after.Grade))
}

// A ZoneLoss is what it costs to lose one zone, where all workloads share the nodes.
type ZoneLoss struct {
	Zone string `json:"zone"`
	// LostPods are the ready ones that go with it, and DownWorkloads names those that are left with none.
	LostPods      int      `json:"lostPods"`
	DownWorkloads []string `json:"downWorkloads"`
	// WithoutRoom is how many replacements find no room in the other zones.
	WithoutRoom int `json:"withoutRoom"`
}
