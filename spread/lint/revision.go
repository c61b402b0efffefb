package lint

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/internal/validation"
	"github.com/topospread/topospread/internal/workload"
)

const podTemplateHash = appsv1.DefaultDeploymentUniqueLabelKey

// isSingle reports whether the workload says that it has at most one pod.
func (s *Subject) isSingle() bool {
	n, stated := s.pods.Replicas()
	return stated && n <= 1
}

func (c constraint) withoutKey(f *draft, index int) *draft {
	return c.settingKeys(f, slices.Delete(slices.Clone(c.MatchLabelKeys), index, index+1))
}

func labelKeyAbsent(c constraint) *draft {
	i := slices.IndexFunc(c.MatchLabelKeys, func(key string) bool { return !c.pods.PodsHave(key) && !phrase.IsPlaceholder(key) })
	if i < 0 {
		return nil
	}
	key, path := c.MatchLabelKeys[i], c.field("matchLabelKeys").Index(i)
	if c.pods.Kind == workload.Custom {
		if key == "rollouts-"+podTemplateHash && c.pods.KindName == "Rollout" {
			return nil
		}
		return found(path, "the pod template has no label %s, so unless the controller adds it, the key is ignored", key).asNote()
	}
	f := found(path, "the pods of this %s never get the label %s, so the key is ignored", c.pods.KindName, key)
	if near, ok := phrase.Nearest(key, c.pods.Kind.SharedLabels); ok && !slices.Contains(c.MatchLabelKeys, near) {
		f.message += "; did you mean " + near + "?"
		return setting(f, path, near)
	}
	if key == podTemplateHash {
		f.message += "; only a Deployment's do, so remove it"
		return c.withoutKey(f, i)
	}
	f.message += "; remove it, or give the pods that label"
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
	return c.withoutKey(found(c.field("matchLabelKeys").Index(i),
		"%s differs for each pod, so no pod counts any other and nothing is spread; remove it", c.MatchLabelKeys[i]), i)
}

func statefulSetRevision(c constraint) *draft {
	i := slices.Index(c.MatchLabelKeys, appsv1.ControllerRevisionHashLabelKey)
	if i < 0 || c.pods.Kind != workload.StatefulSet {
		return nil
	}
	return c.withoutKey(found(c.field("matchLabelKeys").Index(i), "a StatefulSet replaces its pods one at a time, and with this key a new pod ignores "+
		"its older peers, so the set is skewed during a slow or partitioned update; remove it"), i)
}

func rolloutSkew(c constraint) *draft {
	replicas, _ := c.pods.Replicas()
	surge, _, rolls := c.pods.RollingUpdate(replicas)
	// Another key that the pods have may be a version of the user's own.
	if c.pods.Kind != workload.Deployment || !rolls || surge == 0 || c.isSingle() || !c.spreadsOwnPods() ||
		slices.ContainsFunc(c.MatchLabelKeys, c.pods.PodsHave) || c.world.version < validation.HasMatchLabelKeys {
		return nil
	}
	if slices.ContainsFunc(workload.Requirements(c.LabelSelector), func(e metav1.LabelSelectorRequirement) bool { return e.Key == podTemplateHash }) {
		return nil
	}
	f := found(c.field("matchLabelKeys"), "during a rollout the outgoing pods are counted too, so the new ones can end up skewed, "+
		"even with a domain left empty; add matchLabelKeys: [%s]", podTemplateHash)
	if labelKeyAbsent(c) == nil { // else that may be this very key, misspelt
		setting(f, c.field("matchLabelKeys"), append(slices.Clone(c.MatchLabelKeys), podTemplateHash))
	}
	if !c.isHard() {
		return f.asNote()
	}
	return f
}
