package check

import (
	"context"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/model/scheduler"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

// Each variant differs from the first in one thing that bears on a verdict, or on the details of one.
func TestACacheGivesNoCheckerTheEvidenceOfAnother(t *testing.T) {
	t.Parallel()
	type input struct {
		Cluster
		Options
		others string
	}
	variants := map[string]func(*input){
		"nothing":       func(*input) {},
		"autoscaling":   func(in *input) { in.IsAutoscaled = true },
		"the nodes":     func(in *input) { in.Nodes = model.Zones(3) },
		"a node's size": func(in *input) { in.Nodes[0].Status.Allocatable[corev1.ResourcePods] = resource.MustParse("0") },
		"made-up nodes": func(in *input) { in.Nodes = nil },
		"the demand":    func(in *input) { in.MinAvailable = "2" },
		"the depth":     func(in *input) { in.Depth = 0 },
		"the checks":    func(in *input) { in.Disable = []Name{Schedules} },
		"the details":   func(in *input) { in.WantsDetail = true },
		"the profile": func(in *input) {
			in.Profiles = map[string]scheduler.Profile{"default-scheduler": {Plugins: scheduler.Plugins{DisabledFilters: []string{"PodTopologySpread"}}}}
		},
		"a NodePool": func(in *input) { in.others = fixture.Object("karpenter.sh/v1", "NodePool", "general", "spec: {}") },
	}
	judge := func(change func(*input), cache *Cache) (outcomes []string) {
		in := input{Cluster: Cluster{Nodes: model.Zones(1, 1, 1)}, Options: Options{Depth: NoLimit, Cache: cache}}
		change(&in)
		manifests := deployment("replicas: 2", fixture.Spread("web", zoneKey, "DoNotSchedule", "")) + in.others
		inv := fixture.Must(inventory.New(fixture.Objects(t, []byte(manifests)), nil))(t)
		checker := fixture.Must(New(inv, in.Cluster, in.Options))(t)
		for _, o := range checker.Judge(t.Context(), checker.Workloads)[0].Outcomes {
			outcomes = append(outcomes, fmt.Sprint(o.Check, o.Grade(), o.Basis, o.Reason()))
		}
		return outcomes
	}
	for name, change := range variants {
		cache := &Cache{}
		judge(variants["nothing"], cache)
		if diff := cmp.Diff(judge(change, nil), judge(change, cache)); diff != "" {
			t.Errorf("the key leaves out %s:\n%s", name, diff)
		}
		if isShared := len(cache.entries) == 1; isShared != (name == "nothing") {
			t.Errorf("after a change to %s, the cache has %d entries", name, len(cache.entries))
		}
	}
}

func TestEachShapeHasItsOwnEvidence(t *testing.T) {
	checker := smallCase{manifests: deployment("", "")}.checker(t, usualEffort)
	for range 2 {
		for _, shape := range Shapes {
			checker.On(shape, checker.Workloads).Judge(t.Context(), checker.Workloads)
		}
	}
	if len(checker.Cache.entries) != len(Shapes) {
		t.Errorf("%d shapes, each judged twice, have %d entries", len(Shapes), len(checker.Cache.entries))
	}
}

func TestASearchThatWasCutShortIsNotRemembered(t *testing.T) {
	checker := smallCase{manifests: deployment("", "")}.checker(t, usualEffort)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	checker.Judge(ctx, checker.Workloads)
	if got := checker.Judge(t.Context(), checker.Workloads)[0].Outcome(SurvivesNode).Verdict(); got != Fails {
		t.Errorf("after a cancelled call, survives-node of one replica is %s", got)
	}
}
