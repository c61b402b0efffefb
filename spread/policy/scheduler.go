package policy

import (
	"cmp"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	k8svalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
)

// SchedulerOptions are those of [Scheduler].
type SchedulerOptions struct {
	// SchedulerName is the profile's. It defaults to default-scheduler.
	SchedulerName string
}

// Scheduler returns a KubeSchedulerConfiguration, as YAML, whose one profile
// has the constraints as its defaults.
//
// A default has no selector and no matchLabelKeys: the scheduler counts the
// pods of each pod's ReplicaSet, StatefulSet or Services. Each such field is
// left out with a warning. The defaults are the same for every kind, so a preset
// gives the list that it has for a ReplicaSet.
func Scheduler(b spread.Builder, opts SchedulerOptions) (config []byte, warnings diag.List, err error) {
	schedulerName := cmp.Or(opts.SchedulerName, corev1.DefaultSchedulerName)
	if len(k8svalidation.IsDNS1123Subdomain(schedulerName)) > 0 {
		return nil, nil, errors.New("scheduler name: " + validation.NotAName(schedulerName))
	}
	constraints, err := b.ForKind(workload.ReplicaSet.Name).Unresolved()
	if err != nil {
		return nil, nil, err
	}
	for i := range constraints {
		c := &constraints[i]
		leftOut := func(field, instead string) {
			warnings = append(warnings, diag.Diagnostic{
				Rule: rule.LeftOut, Severity: diag.Warning, Path: fmt.Sprintf("constraints[%d].%s", i, field),
				Message: "is left out, because a default constraint cannot have it; " + instead,
			})
		}
		if c.LabelSelector != nil {
			leftOut("labelSelector",
				"the scheduler counts the pods of each pod's own ReplicaSet, StatefulSet or Services")
		}
		if len(c.MatchLabelKeys) > 0 {
			leftOut("matchLabelKeys",
				"the scheduler counts a Deployment's pods by revision anyway, and by no other key")
		}
		c.LabelSelector, c.MatchLabelKeys = nil, nil
	}
	if err := refusals(validation.CheckDefaults(constraints)).Err(); err != nil {
		return nil, warnings, err
	}
	out := schedulerConfiguration{APIVersion: "kubescheduler.config.k8s.io/v1", Kind: "KubeSchedulerConfiguration"}
	out.Profiles[0].SchedulerName = schedulerName
	plugin := &out.Profiles[0].PluginConfig[0]
	plugin.Name = "PodTopologySpread"
	plugin.Args.DefaultingType = "List"
	plugin.Args.DefaultConstraints = constraints
	return toYAML(out), warnings, nil
}

type schedulerConfiguration struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Profiles   [1]struct {
		SchedulerName string `json:"schedulerName"`
		PluginConfig  [1]struct {
			Name string `json:"name"`
			Args struct {
				DefaultingType     string                            `json:"defaultingType"`
				DefaultConstraints []corev1.TopologySpreadConstraint `json:"defaultConstraints"`
			} `json:"args"`
		} `json:"pluginConfig"`
	} `json:"profiles"`
}
