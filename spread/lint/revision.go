package lint

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/text/phrase"
)

const podTemplateHash = appsv1.DefaultDeploymentUniqueLabelKey

// mostReplicas returns how many pods run at most, and whether the workload or its autoscaler says so.
func (s *Subject) mostReplicas() (n int, isStated bool) {
	_, isStated = s.pods.Workload.Replicas()
	return max(s.pods.Replicas, s.pods.Most), isStated || s.pods.Most > 0
}

// hasAtMost reports whether the workload is known never to have more than n pods.
func (s *Subject) hasAtMost(n int) bool {
	most, isStated := s.mostReplicas()
	return isStated && most <= n
}

func (s *Subject) hasOneReplica() bool { return s.hasAtMost(1) }

func (c constraint) withKeyRemovedFix(f *draft, index int) *draft {
	return c.withKeysFix(f, slices.Delete(slices.Clone(c.MatchLabelKeys), index, index+1))
}

func labelKeyAbsent(c constraint) *draft {
	isAbsent := func(key string) bool { return !c.pods.PodsHave(key) && !phrase.IsPlaceholder(key) }
	i := slices.IndexFunc(c.MatchLabelKeys, isAbsent)
	if i < 0 {
		return nil
	}
	key := c.MatchLabelKeys[i]
	path := c.field("matchLabelKeys").Index(i)
	if c.pods.Kind == workload.Custom && !c.pods.IsRollout {
		const message = "the pod template has no label %s, so unless the controller adds it, the key is ignored"
		return found(path, message, key).asNote()
	}
	kind, added := c.pods.KindName, c.pods.Kind.SharedLabels
	if c.pods.IsRollout {
		kind, added = workload.RolloutKind, []string{workload.RolloutHashLabel}
	}
	f := found(path, "the pods of this %s never get the label %s, so the key is ignored", kind, key)
	meant, _ := phrase.Nearest(key, added)
	isCertain := phrase.IsSlip(key, meant)
	if key == podTemplateHash || key == workload.RolloutHashLabel {
		meant = c.pods.RevisionKey()
		isCertain = true
	}
	switch {
	case meant != "" && !slices.Contains(c.MatchLabelKeys, meant):
		f.message += "; did you mean " + meant + "?"
		if isCertain && c.revisionKeyCost() == "" {
			withSetFix(f, path, meant)
		}
	case key == podTemplateHash:
		f.message += "; only a Deployment's do, so remove it"
		c.withKeyRemovedFix(f, i)
	default:
		f.message += "; remove it, or give the pods that label"
	}
	return f
}

func labelKeyPerPod(c constraint) *draft {
	i := slices.IndexFunc(c.MatchLabelKeys, func(key string) bool {
		if c.pods == nil {
			return key == appsv1.StatefulSetPodNameLabel
		}
		return slices.Contains(c.pods.Kind.PerPodLabels, key)
	})
	if i < 0 || c.IsDefaults {
		return nil
	}
	return c.withKeyRemovedFix(found(c.field("matchLabelKeys").Index(i),
		"%s differs for each pod, so no pod counts any other and nothing is spread; remove it", c.MatchLabelKeys[i]), i)
}

func statefulSetRevision(c constraint) *draft {
	i := slices.Index(c.MatchLabelKeys, appsv1.ControllerRevisionHashLabelKey)
	if i < 0 || c.pods.Kind != workload.StatefulSet {
		return nil
	}
	f := found(c.field("matchLabelKeys").Index(i),
		"a StatefulSet replaces its pods one at a time, and with this key a new pod ignores "+
			"its older peers, so the set is skewed during a slow or partitioned update; remove it")
	return c.withKeyRemovedFix(f, i)
}

func rolloutSkew(c constraint) *draft {
	key := c.pods.RevisionKey()
	replicas, _ := c.mostReplicas()
	surge, _, rolls := c.pods.RollingUpdate(replicas)
	if key == "" || !rolls || surge == 0 || c.hasOneReplica() || !c.spreadsOwnPods() {
		return nil
	}
	// Any label in matchLabelKeys that the pods have may be the user's own label for a version.
	namesKey := func(e metav1.LabelSelectorRequirement) bool { return e.Key == key }
	if slices.ContainsFunc(c.MatchLabelKeys, c.pods.PodsHave) || c.env.version < validation.HasMatchLabelKeys ||
		slices.ContainsFunc(workload.Requirements(c.LabelSelector), namesKey) {
		return nil
	}
	f := found(c.field("matchLabelKeys"), "during a rollout the outgoing pods are counted too, "+
		"so the new ones can end up skewed, even with a domain left empty; add matchLabelKeys: [%s]", key)
	if cost := c.revisionKeyCost(); cost != "" {
		f.message += ", although " + cost
	} else if labelKeyAbsent(c) == nil { // else that may be this very key, misspelt
		withSetFix(f, c.field("matchLabelKeys"), append(slices.Clone(c.MatchLabelKeys), key))
	}
	if !c.isHard() {
		return f.asNote()
	}
	return f
}

// revisionKeyCost says what harm it could do to count only the pods of one revision, or is "".
func (c constraint) revisionKeyCost() string {
	switch {
	case !workload.IsEmpty(c.LabelSelector) && !c.pods.SelectsOnlyOwn(c.LabelSelector, c.MatchLabelKeys):
		return "other workloads' pods that the selector matches then no longer count"
	case c.isHard() && len(c.antiAffinityAcrossRevisions()) > 0:
		return "with the required anti-affinity a rollout can then stall"
	}
	return ""
}
