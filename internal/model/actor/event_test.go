package actor_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

func TestAnEventActsOnlyOnTheKindsThatHaveIt(t *testing.T) {
	for _, tc := range []struct {
		verb actor.Verb
		kind string
		want bool
	}{
		{actor.Scale, "ReplicaSet", true},
		{actor.Scale, "DaemonSet", false},
		{actor.Rollout, "Deployment", true},
		{actor.Rollout, "ReplicaSet", false},
		{actor.Drain, "Deployment", false},
	} {
		w := worldOf(t, fixture.Workload(tc.kind, "web", "", ""), 1).Inventory.Workloads[0]
		if got := (actor.Event{Verb: tc.verb}).ActsOn(w); got != tc.want {
			t.Errorf("%s acts on a %s: %t, want %t", tc.verb, tc.kind, got, tc.want)
		}
	}
}

func TestAWorldOfManyWorkloadsRestsOnlyWhenAllDo(t *testing.T) {
	var manifests strings.Builder
	for i := range 60 {
		manifests.WriteString(fixture.Workload("Deployment", fmt.Sprint("web", i), "", ""))
	}
	w := play(t, worldOf(t, manifests.String(), 1, 1), actor.Event{Verb: actor.Drain, Value: "a1"})
	for i := range 60 {
		if status := w.Status(i); status.Ready != 1 || status.Unevicted > 0 {
			t.Fatalf("workload %d is left with %+v", i, status)
		}
	}
	if !w.HasSkippedChoices() {
		t.Error("the world is too small to take the shortcut that is tested")
	}
}

// The rack has three of the five nodes of one zone, and the only node of another.
func TestPodsStayOnTheNodesThatAPartlyDisruptedZoneDoesNotTaint(t *testing.T) {
	nodes := model.Zones(5, 1)
	for _, i := range []int{0, 1, 2, 5} {
		nodes[i].Labels["rack"] = "lost"
	}
	objects := fixture.Objects(t, []byte(fixture.Workload("Deployment", "web", "replicas: 6", fixture.OnePerNode("web"))))
	inv := fixture.Must(inventory.New(objects, nil))(t)
	checked, _, err := actor.CheckNodes(nodes, inv)
	w := actor.New(actor.Config{Inventory: inv, Workloads: inv.Workloads, Nodes: fixture.Must(checked, err)(t)})
	play(t, w, actor.Event{Verb: actor.Outage, Key: "rack", Value: "lost"})
	staying := 0
	for _, pod := range w.State.Pods(0) {
		if pod.Phase == model.Unreachable {
			staying++
		}
	}
	if staying != 2 && staying != 3 {
		t.Errorf("%d pods stay on their lost nodes, want the zone's three, less at most one that was tainted early", staying)
	}
}
