package lint

import (
	"iter"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/cluster"
	"github.com/topospread/topospread/internal/inventory"
	"github.com/topospread/topospread/internal/validation"
	"github.com/topospread/topospread/internal/workload"
)

// A world is everything around a subject.
type world struct {
	Options
	version validation.Version
	rules   []Rule

	// byLabel finds workloads by a label of their pods, so that comparing selectors takes linear time.
	byLabel  map[label][]*workload.Workload
	nodes    *cluster.Nodes
	censuses map[censusKey]*census
	known    map[identity]bool
	// related is nil for a list that stands alone.
	related *inventory.Inventory
}

// A label with no key stands for any pod, and one with no namespace for all namespaces.
type label struct{ namespace, key, value string }

type identity struct{ kind, namespace, name string }

func identityOf(w *workload.Workload) identity {
	return identity{w.KindName, w.Namespace(), w.Meta.GetName()}
}

func newWorld(opts Options) (*world, error) {
	version, err := validation.ParseVersion(opts.KubeVersion)
	w := &world{Options: opts, version: version, rules: opts.Rules}
	if w.rules == nil {
		w.rules = rules
	}
	return w, err
}

func (w *world) addWorkload(pods *workload.Workload) {
	if w.known == nil {
		w.known = map[identity]bool{}
		w.byLabel = map[label][]*workload.Workload{}
	}
	// The same name again is an overlay of the same workload, and an owned object is part of its owner.
	isOwned := len(pods.Meta.GetOwnerReferences()) > 0
	if w.known[identityOf(pods)] || isOwned || pods.Kind == workload.Pod || pods.Kind == workload.PodTemplate {
		return
	}
	w.known[identityOf(pods)] = true
	namespaces := []string{pods.Namespace()}
	if pods.Meta.GetNamespace() != "" { // only one that states its namespace is known to be in another
		namespaces = append(namespaces, "")
	}
	for _, namespace := range namespaces {
		w.byLabel[label{namespace: namespace}] = append(w.byLabel[label{namespace: namespace}], pods)
		for key, value := range pods.Labels {
			w.byLabel[label{namespace, key, value}] = append(w.byLabel[label{namespace, key, value}], pods)
		}
	}
}

// candidates yields at least the workloads whose pods meet the requirements, in a namespace or, given "", in all.
func (w *world) candidates(
	namespace string, requirements []metav1.LabelSelectorRequirement,
) iter.Seq[*workload.Workload] {
	fewest := [][]*workload.Workload{w.byLabel[label{namespace: namespace}]}
	size := len(fewest[0])
	for _, e := range requirements {
		var lists [][]*workload.Workload
		total := 0
		for _, value := range e.Values {
			lists = append(lists, w.byLabel[label{namespace, e.Key, value}])
			total += len(lists[len(lists)-1])
		}
		if e.Operator == metav1.LabelSelectorOpIn && total < size {
			fewest, size = lists, total
		}
	}
	return func(yield func(*workload.Workload) bool) {
		for _, list := range fewest {
			if slices.ContainsFunc(list, func(pods *workload.Workload) bool { return !yield(pods) }) {
				return
			}
		}
	}
}
