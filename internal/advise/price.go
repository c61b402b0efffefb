package advise

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/text/phrase"
)

// price says in sentences what the new constraints cost that the old ones did not.
func price(was, judged check.Judged) []string {
	before, after := was.Source.Constraints(), judged.Source.Constraints()
	count := func(list []corev1.TopologySpreadConstraint, has func(*corev1.TopologySpreadConstraint) bool) (n int) {
		for i := range list {
			if has(&list[i]) {
				n++
			}
		}
		return n
	}
	hardOnes := func(list []corev1.TopologySpreadConstraint) []corev1.TopologySpreadConstraint {
		return slices.DeleteFunc(slices.Clone(list), func(c corev1.TopologySpreadConstraint) bool { return !isHard(c) })
	}
	var costs []string
	waiting := 0
	if o := outcome(judged, check.Recovers); o.Verdict() == check.Fails {
		waiting = o.Failure.Status.Replicas - o.Failure.Status.Ready
	}
	if waiting == 1 {
		costs = append(costs, "while a zone is down, 1 pod waits")
	} else if waiting > 1 {
		costs = append(costs, fmt.Sprintf("while a zone is down, %d pods wait", waiting))
	}
	switch hard := len(hardOnes(after)); {
	case hard < len(hardOnes(before)):
		costs = append(costs, "where nodes are full or down, the pods can end up uneven, and they stay so")
	case hard > 0 && !equality.Semantic.DeepEqual(hardOnes(before), hardOnes(after)):
		costs = append(costs, "a pod whose domain has no room waits rather than going elsewhere")
	}
	if count(after, model.HonorsTaints) > count(before, model.HonorsTaints) {
		costs = append(costs, "pods that start while a domain's nodes are all tainted go to the others, and stay there")
	}
	hasMinDomains := func(c *corev1.TopologySpreadConstraint) bool { return c.MinDomains != nil }
	if count(after, hasMinDomains) > count(before, hasMinDomains) {
		costs = append(costs, "while only one zone has a node for them, only one pod runs")
	}
	var unproved []check.Name
	for _, o := range judged.Outcomes {
		if o.Grade() == check.ProvedGivenRoom && outcome(was, o.Check).Grade() == check.Proved {
			unproved = append(unproved, o.Check)
		}
	}
	if len(unproved) > 0 {
		costs = append(costs, "the guarantee of "+phrase.And(unproved)+" holds only while other workloads leave room")
	}
	if len(costs) == 0 {
		return []string{"the pods are replaced once"}
	}
	return costs
}
