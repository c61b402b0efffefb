package check

import (
	"testing"

	"github.com/topospread/topospread/internal/model"
)

func TestAZoneIsAsGoodAsANodeOnlyIfItHasOneAndGetsNoMore(t *testing.T) {
	for name, tc := range map[string]struct {
		zones              []int
		isAutoscaled, want bool
	}{
		"one node in each zone": {[]int{1, 1}, false, true},
		"two nodes in a zone":   {[]int{1, 2}, false, false},
		"more nodes may come":   {[]int{1, 1}, true, false},
	} {
		c := smallCase{manifests: deployment("", ""), nodes: model.Zones(tc.zones...), isAutoscaled: tc.isAutoscaled}
		if got := isPerNode(c.scenario(t, searchOnly).start.State.Nodes, zoneKey); got != tc.want {
			t.Errorf("%s: got %t, want %t", name, got, tc.want)
		}
	}
}

func TestAnAutoscalerSuppliesOnlyAPodThatFitsItsNodes(t *testing.T) {
	for cpu, want := range map[string]bool{"4": true, "5": false} {
		c := smallCase{manifests: deployment("", asking(cpu)), nodes: ofCPUs("4", model.Zones(1)), isAutoscaled: true}
		s := c.scenario(t, searchOnly)
		if got := s.supplies(s.start.State.Nodes.Offers()[0], 0); got != want {
			t.Errorf("nodes of 4 CPUs supply a pod of %s: %t, want %t", cpu, got, want)
		}
	}
}
