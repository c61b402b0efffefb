package actor

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/inventory"
)

// isOutdated reports whether a rollout is due for some of an owner's running pods.
func (o *owner) isOutdated(set *inventory.PodSet) bool {
	return o.Index >= 0 && Rolls(o.Kind) && o.IsOutdated(set)
}

func (o *owner) findFirstLabels() {
	if current := slices.DeleteFunc(slices.Clone(o.Running), o.isOutdated); len(current) > 0 {
		o.firstLabels = inventory.Newest(current).Labels
	}
}

// bindRunningPods puts an owner's running pods on their nodes.
func bindRunningPods(w *World, o *owner) {
	if len(o.Running) == 0 {
		return
	}
	w.states[o.index].isDeployed = w.State.Nodes.Len() > 0
	taken := map[int32]bool{}
	for i, set := range o.Running {
		var template *model.Template
		for _, member := range set.Members {
			pod, isBound := podOf(w, o, member)
			if !isBound || taken[pod.Ordinal] {
				continue
			}
			taken[pod.Ordinal] = o.set != nil || o.Kind == workload.DaemonSet
			if template == nil || o.hasPerPodLabels {
				template = o.templateOf(set, int(pod.Ordinal), i+1)
			}
			pod.Template = template
			bindRunningPod(w, o, pod, member)
		}
	}
}

// podOf returns false for a pod that takes no room on any of the nodes.
func podOf(w *World, o *owner, member inventory.Member) (_ model.Pod, isBound bool) {
	node, isKnown := w.State.Nodes.Find(member.Node)
	ordinal := 0
	if o.set != nil {
		ordinal = member.Ordinal() - o.firstOrdinal()
	} else if o.Kind == workload.DaemonSet {
		ordinal = node
	}
	if !isKnown || member.IsTerminating && !w.State.Nodes.Is(node, model.Down) || ordinal < 0 || ordinal >= MaxPods {
		return model.Pod{}, false
	}
	return model.Pod{Node: int32(node), Ordinal: int32(ordinal), Born: -1}, true
}

// templateOf returns the owner's own template if that fits some running pods, and else a variant.
func (o *owner) templateOf(set *inventory.PodSet, ordinal, variant int) *model.Template {
	var t *model.Template
	switch own := o.template(0, ordinal); {
	case o.isOutdated(set):
		t = o.newTemplate(set.Labels, set.Spec, -1, variant)
	case o.Index < 0 && o.IsOutdated(set): // whether a rollout is under way is not known
		t = o.newTemplate(set.Labels, set.Spec, 0, variant)
	default:
		ownLabels, usage := o.shared.Inventory.OwnLabels(o.Deployed, set), own.Usage
		if len(set.Spec.Containers) > 0 && len(o.shared.devicesOf(own)) == 0 {
			usage = model.UsageOf(set.Spec)
			usage.Daemons = own.Usage.Daemons
		}
		isAsLarge := usage.CPU == own.Usage.CPU && usage.Memory == own.Usage.Memory &&
			maps.Equal(usage.Others, own.Usage.Others)
		if isAsLarge && len(ownLabels) == 0 && set.DeletionCost == 0 {
			return own
		}
		t = o.newTemplate(labels.Merge(own.Labels, ownLabels), own.Spec, 0, variant)
		t.Usage = usage
	}
	t.DeletionCost = set.DeletionCost
	return t
}

func bindRunningPod(w *World, o *owner, pod model.Pod, member inventory.Member) {
	switch nodes, node := w.State.Nodes, int(pod.Node); {
	case member.IsTerminating:
		pod.Phase = model.Terminating
	case nodes.Is(node, model.Down):
		pod.Phase = model.Unreachable
		if nodes.Is(node, model.Evicting) && !pod.Template.Matcher.OutlastsOutage() {
			pod.Mark = model.ToExpire
		}
	case !member.IsReady:
		pod.Phase = model.Unready
	}
	w.State.BindClaims(pod.Template.Claims(pod.Ordinal), int(pod.Node))
	w.State.Bind(o.index, pod)
}

// IsLikeNewPods reports whether the filters take a template's pods for the newest of the workload at an index,
// whatever their size.
func (w *World) IsLikeNewPods(index int, t *model.Template) bool {
	newest := w.Template(index)
	return t == newest || t.Revision == newest.Revision && maps.Equal(t.Labels, newest.Labels)
}
