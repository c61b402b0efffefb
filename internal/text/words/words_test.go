package words_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/scheduler"
	"github.com/topospread/topospread/internal/text/words"
)

func TestACauseSaysWhyAndWhatToDo(t *testing.T) {
	held := func(c actor.Cause) actor.Cause {
		c.Kind, c.Budgets = actor.BudgetHoldsPods, append([]string{"web"}, c.Budgets...)
		return c
	}
	for _, tc := range []struct {
		cause          actor.Cause
		reason, advice string
	}{
		{held(actor.Cause{Wanted: 2, Healthy: 1}), "the budget web wants 2 ready and has 1", "maxUnavailable: 1"},
		{held(actor.Cause{Budgets: []string{"all"}}), "web and all both select", "keep one"},
		{held(actor.Cause{HasNoLimit: true}), "sets neither", "maxUnavailable: 1"},
		{held(actor.Cause{Wanted: 2, Unready: 1}), "1 are not ready", "AlwaysAllow"},
		{held(actor.Cause{Wanted: actor.AllowsNone, Unscalable: "Job backup"}), "Job backup", "other labels"},
		{held(actor.Cause{Wanted: actor.AllowsNone}), "cannot tell how many", "as a number"},
		{actor.Cause{Kind: actor.NoNodeFits, FullPool: "general"}, "NodePool general is at its limit", "raise"},
		{actor.Cause{Kind: actor.NoNodeFits, UnusableDomain: "zone-c"}, "also counts zone-c", "node affinity"},
		{actor.Cause{Kind: actor.NewNodeIsInLostZone}, "Karpenter", "spare room"},
		{actor.Cause{Kind: actor.ClaimIsAttachedElsewhere}, "ReadWriteOnce", "Recreate"},
		{actor.Cause{Kind: actor.PodsOutlastOutage}, "without tolerationSeconds", "tolerationSeconds"},
		{actor.Cause{Kind: actor.ZoneIsPartlyDown}, "evicts nothing", "out-of-service"},
		{actor.Cause{Kind: actor.TerminatingPodIsAwaited}, "stays Terminating", "out-of-service"},
		{actor.Cause{Kind: actor.PodsTolerateCordon}, "came back", "tolerate only"},
	} {
		if reason, advice := words.Cause(tc.cause); !strings.Contains(reason, tc.reason) || !strings.Contains(advice[0], tc.advice) {
			t.Errorf("got %q and %q, want %q and %q", reason, advice, tc.reason, tc.advice)
		}
	}
}

func TestTheAdviceForAPendingPodFitsItsRefusal(t *testing.T) {
	skewed := func(closed string, minDomains int32) []scheduler.Spread {
		c := &scheduler.Constraint{TopologySpreadConstraint: corev1.TopologySpreadConstraint{MaxSkew: 1, TopologyKey: "zone", WhenUnsatisfiable: corev1.DoNotSchedule, MinDomains: &minDomains}}
		return []scheduler.Spread{{Constraint: c, Domains: []string{"a", "b"}, Pods: []int{1, 0}, Skew: 1, Closed: closed}}
	}
	for _, tc := range []struct {
		refusal scheduler.Refusal
		spreads []scheduler.Spread
		want    string
	}{
		{scheduler.Skewed, skewed("", 1), "make room in b"},
		{scheduler.Skewed, skewed("b", 1), "nodeTaintsPolicy: Honor"},
		{scheduler.Skewed, skewed("", 3), "lower minDomains to 2"},
		{scheduler.MissingLabel, skewed("", 1), "label every node with zone"},
		{scheduler.VolumeInOtherZone, nil, "WaitForFirstConsumer"},
		{scheduler.PortTaken, nil, "host port"},
		{scheduler.Full, nil, "lower the pods' requests"},
	} {
		if got := words.ForPending([]scheduler.Refusal{tc.refusal}, tc.spreads); len(got) != 1 || !strings.Contains(got[0], tc.want) {
			t.Errorf("got %q, want %q", got, tc.want)
		}
	}
}

func TestSentences(t *testing.T) {
	for want, got := range map[string]string{
		"web is scaled to 3.":          words.Event(actor.Event{Verb: actor.Scale, Replicas: 3}, "web"),
		"It rolls out a new revision.": words.Event(actor.Event{Verb: actor.Rollout}, ""),
		"Node a1 is drained.":          words.Event(actor.Event{Verb: actor.Drain, Value: "a1"}, ""),
		"Node a1 fails.":               words.Event(actor.Event{Verb: actor.Outage, Key: corev1.LabelHostname, Value: "a1"}, ""),
		"Zone b fails.":                words.Event(actor.Event{Verb: actor.Outage, Key: "rack", Value: "b"}, ""),
		"a majority of the pods":       words.Demand("majority"),
		"50% of the pods":              words.Demand("50%"),
		"2 pods":                       words.Demand("2"),
		"1 node":                       words.Needs(0, 1),
		"2 zones with 4 nodes in each": words.Needs(2, 4),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
