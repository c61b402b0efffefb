package verify

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/model/service"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/diag"
)

// An Exposure says who can reach a workload. If several apply, it is the first of these.
type Exposure string

// The exposures.
const (
	// ExposurePublic is behind an Ingress, a Gateway's route, or a Service of the type LoadBalancer or NodePort.
	ExposurePublic Exposure = "public"
	// ExposureCluster is called by the API server, as a webhook or an APIService.
	ExposureCluster Exposure = "cluster"
	// ExposureInternal is behind any other Service.
	ExposureInternal Exposure = "internal"
	// ExposureNone is behind no Service.
	ExposureNone Exposure = "none"
)

// A Deadlock is a webhook that fails closed and refuses a workload's pods, once that workload is down.
type Deadlock struct {
	// Webhook is its name, and Configuration the Kind/name of the object that has it.
	Webhook       string `json:"webhook"`
	Configuration string `json:"configuration"`
	// Index is that of the object in the input, and Position that of the webhook in the object.
	Index    int `json:"-"`
	Position int `json:"-"`
	// NamespaceSelector is the cure: the webhook's own selector, with the workload's namespace left out.
	NamespaceSelector metav1.LabelSelector `json:"namespaceSelector"`
}

// addServices enters in a result how its workloads are reached, and what follows from that.
// judged has the same workloads as the result, in the same order.
func (r *Result) addServices(graph *service.Graph, judged []check.Judged, disabled []Check) {
	failing := map[Check][]*service.Node{}
	for i := range r.Workloads {
		w, node := &r.Workloads[i], graph.Of(judged[i].Source)
		w.Exposure = Exposure(node.Exposure.String())
		w.DependsOn, w.AdmittedBy = namesOfNodes(node.DependsOn()), namesOfNodes(node.AdmittedBy)
		for _, name := range node.Unresolved {
			w.Assumed = append(w.Assumed, phrase.Quote(name)+" stays up: the annotation "+service.DependsOnAnnotation+
				" names it, and the input has no such workload")
		}
		r.addDeadlocks(w, node, disabled)
		r.Findings = append(r.Findings, findingsOnServing(node)...)
		for _, o := range w.Checks {
			if o.Verdict == Fails {
				failing[o.Check] = append(failing[o.Check], node)
			}
		}
	}
	for _, name := range Checks() {
		impaired := graph.Impaired(failing[name])
		for i := range r.Workloads {
			if impaired[graph.Of(judged[i].Source)] {
				r.Workloads[i].ImpairedBy = append(r.Workloads[i].ImpairedBy, name)
			}
		}
	}
}

func namesOfNodes(nodes []*service.Node) (names []string) {
	for _, node := range nodes {
		names = append(names, node.ID().String())
	}
	return names
}

// addDeadlocks makes a workload fail [Recovers] for its deadlocks, whatever came of that check in the model.
func (r *Result) addDeadlocks(w *Workload, node *service.Node, disabled []Check) {
	var isChanged bool
	if w.Checks, isChanged = withDeadlocks(w.Checks, node, disabled); !isChanged {
		return
	}
	outcome, _ := w.Outcome(Recovers)
	finding := findingOn(node.Deployed, diag.Diagnostic{
		Rule: string(Recovers), Severity: outcome.Severity, Message: outcome.Reason,
		Object: node.String(), Path: string(node.Kind.Constraints()),
	})
	r.Findings = append(slices.DeleteFunc(r.Findings, func(f Finding) bool {
		return f.Rule == finding.Rule && f.Object == finding.Object
	}), finding)
	for _, d := range node.Deadlocks {
		if d.Doubt == "" {
			cure := d.SelectorWithout(node.Namespace())
			w.Deadlocks = append(w.Deadlocks, Deadlock{d.Name, d.Configuration, d.Index, d.Position, cure})
		}
	}
}

// withDeadlocks returns a workload's outcomes with that of [Recovers] as its deadlocks make it. No placement of the
// pods bears on a deadlock, so the model does without them, and a suggestion still has to keep the pods replaceable.
func withDeadlocks(outcomes []Outcome, node *service.Node, disabled []Check) (_ []Outcome, isChanged bool) {
	isLeftOut := slices.Contains(disabled, Recovers) || check.Ignores(node.Deployed, string(Recovers))
	if len(node.Deadlocks) == 0 || isLeftOut {
		return outcomes, false
	}
	first := node.Deadlocks[0]
	outcome := Outcome{Check: Recovers, Severity: diag.Warning, Steps: []string{}, Replay: []string{}}
	switch inModel, _ := (Workload{Checks: outcomes}).Outcome(Recovers); {
	case first.Doubt == "":
		outcome.Verdict, outcome.Grade, outcome.Exhaustive = Fails, Grade(check.FailsEveryTime), true
		outcome.Cause, outcome.Story = words.WebhookDeadlock.ID, storyOfDeadlock(first)
		outcome.Reason = fmt.Sprintf("none of its pods can be created again, since the webhook %s of %s fails closed "+
			"and matches them", first.Name, first.Configuration)
	case inModel.Severity != "":
		return outcomes, false
	default:
		outcome.Verdict, outcome.Grade = Unknown, Grade(check.NotJudged)
		outcome.Cause, outcome.Reason = words.Unknown, words.Unjudged+first.Doubt
	}
	others := slices.DeleteFunc(slices.Clone(outcomes), func(o Outcome) bool { return o.Check == Recovers })
	return append(others, outcome), true
}

func storyOfDeadlock(d service.Deadlock) []string {
	if d.Through == nil {
		return []string{"All its pods are lost or deleted.", "Nothing answers for the webhook " + d.Name + "."}
	}
	other := d.Through.String()
	return []string{
		"All its pods are lost or deleted, and so are those of " + other + ".",
		other + " serves the webhook " + d.Name + ", and cannot start while this workload's webhook is down.",
	}
}

// findingsOnServing returns the warnings for a workload whose ready pods may not be serving.
func findingsOnServing(node *service.Node) (findings []Finding) {
	warning := func(ruleID, path, message string) Finding {
		return findingOn(node.Deployed, diag.Diagnostic{
			Rule: ruleID, Severity: diag.Warning, Message: message, Object: node.String(), Path: path,
		})
	}
	if s := node.UnprobedService(); s != nil {
		findings = append(findings, warning(rule.NoReadinessProbe, string(node.Kind.PodSpec()),
			"no container has a readinessProbe, so the Service "+s.Name+" sends requests to a new pod before it can "+
				"answer, and a rollout or a drain goes on as if it could"))
	}
	for _, s := range node.Services {
		if field := s.LocalPolicy(); field != "" {
			finding := warning(rule.LocalTraffic, string(field), "the Service "+s.Name+" has a Local traffic policy, "+
				"so a node without one of these pods drops its traffic; set Cluster, or run a DaemonSet")
			finding.Index = s.Index
			findings = append(findings, finding)
		}
	}
	return slices.DeleteFunc(findings, func(f Finding) bool { return check.Ignores(node.Deployed, f.Rule) })
}

// addDeadlocks gives a suggestion the same outcomes of [Recovers] as [Run] would, and the cure as advice.
func (s *Suggestion) addDeadlocks(node *service.Node, disabled []Check) {
	var isChanged bool
	s.Before, _ = withDeadlocks(s.Before, node, disabled)
	s.After, isChanged = withDeadlocks(s.After, node, disabled)
	for i, other := range s.Alternatives {
		s.Alternatives[i].After, _ = withDeadlocks(other.After, node, disabled)
	}
	var webhooks []string
	for _, d := range node.Deadlocks {
		if isChanged && d.Doubt == "" {
			webhooks = append(webhooks, "the webhook "+d.Name+" of "+d.Configuration)
		}
	}
	if len(webhooks) > 0 {
		change := "leave the namespace " + node.Namespace() + " out of the namespaceSelector of " + phrase.And(webhooks)
		s.Advice = append(s.Advice, Advice{Change: change, Cures: []Check{Recovers}})
	}
}
