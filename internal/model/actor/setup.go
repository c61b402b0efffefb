package actor

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/model/scheduler"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// MaxNodes is the most nodes that a model takes.
const MaxNodes = 10_000

// TooMany returns the error for an input that has more of something than the model takes.
func TooMany(n, limit int, what string) error {
	message := fmt.Sprintf("%d %s are more than the limit of %d for a simulation", n, what, limit)
	return diag.List{{Rule: rule.Limit, Severity: diag.Error, Message: message}}
}

// CheckNodes returns the given nodes, or else those of the inventory,
// and the names of those that had to be given a size.
func CheckNodes(given []corev1.Node, inv *inventory.Inventory) (_ *model.Nodes, unsized []string, _ error) {
	nodes := slices.Clone(inv.Nodes)
	if len(given) > 0 {
		nodes = make([]*corev1.Node, len(given))
		for i := range given {
			nodes[i] = &given[i]
		}
	}
	if len(nodes) > MaxNodes {
		return nil, nil, TooMany(len(nodes), MaxNodes, "nodes")
	}
	seen := map[string]bool{}
	for i, node := range nodes {
		if seen[node.Name] {
			const message = "there are two nodes with this name; keep one"
			object := "Node/" + node.Name
			return nil, nil, diag.List{{Rule: rule.Invalid, Severity: diag.Error, Object: object, Message: message}}
		}
		seen[node.Name] = true
		if len(node.Status.Allocatable) > 0 {
			continue
		}
		nodes[i] = node.DeepCopy()
		nodes[i].Status.Allocatable = node.Status.Capacity
		if len(node.Status.Capacity) == 0 {
			nodes[i].Status.Allocatable = model.UsualSize()
			unsized = append(unsized, node.Name)
		}
	}
	return model.NewNodes(nodes), unsized, nil
}

// Occupy adds what the running pods of some workloads ask for to the usage of each node, so many times.
func Occupy(usage []model.Usage, nodes *model.Nodes, workloads []*inventory.Deployed, times int64) {
	for _, w := range workloads {
		for _, set := range w.Running {
			one := model.UsageOf(set.Spec)
			for _, member := range set.Members {
				if node, isKnown := nodes.Find(member.Node); isKnown && !member.IsTerminating {
					usage[node].Add(&one, times)
				}
			}
		}
	}
}

// Profiles joins what is known of the scheduler's profiles. tuning holds the fields of each other than its defaults.
func Profiles[T ~struct {
	DisabledFilters, DisabledScores []string
	Tuned                           bool
}](
	defaults map[string][]corev1.TopologySpreadConstraint, tuning map[string]T,
) (map[string]scheduler.Profile, diag.List) {
	profiles := map[string]scheduler.Profile{}
	for name, t := range tuning {
		profiles[name] = scheduler.Profile{Plugins: scheduler.Plugins(t)}
	}
	var faults diag.List
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		profiles[name] = scheduler.Profile{Defaults: defaults[name], HasDefaults: true, Plugins: profiles[name].Plugins}
		for _, fault := range validation.CheckDefaults(defaults[name]) {
			faults = append(faults, diag.Diagnostic{
				Rule:     rule.Invalid,
				Severity: diag.Error,
				Path:     "defaults of " + name + string(fault.Path),
				Message:  fault.Message,
			})
		}
	}
	return profiles, faults
}
