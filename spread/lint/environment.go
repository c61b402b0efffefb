package lint

import (
	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/inventory"
)

// An environment is what all the subjects of one call share: the options, the other objects, and caches.
type environment struct {
	Options
	version validation.Version
	rules   []Rule

	// byLabel finds the workloads whose pods a selector matches. known has those that are in it.
	byLabel     workload.Index[*workload.Workload]
	inNamespace map[string][]*Subject
	nodes       *model.Nodes
	surveys     map[surveyKey]*survey
	known       map[identity]bool
	// related is nil for a list that stands alone.
	related *inventory.Inventory
}

type identity struct{ kind, namespace, name string }

func identityOf(w *workload.Workload) identity {
	return identity{w.KindName, w.Namespace(), w.Meta.GetName()}
}

func newEnvironment(opts Options) (*environment, error) {
	version, err := validation.ParseVersion(opts.KubeVersion)
	e := &environment{Options: opts, version: version, rules: opts.Rules, inNamespace: map[string][]*Subject{}}
	if e.rules == nil {
		e.rules = rules
	}
	return e, err
}

func (e *environment) addWorkload(pods *workload.Workload) {
	if e.known == nil {
		e.known = map[identity]bool{}
	}
	// The same name again is an overlay of the same workload, and an owned object is part of its owner.
	isOwned := len(pods.Meta.GetOwnerReferences()) > 0
	if e.known[identityOf(pods)] || isOwned || pods.Kind == workload.Pod || pods.Kind == workload.PodTemplate {
		return
	}
	e.known[identityOf(pods)] = true
	e.byLabel.Add(pods.Namespace(), pods.Labels, pods)
	if pods.Meta.GetNamespace() != "" { // only one that states its namespace is known to be in another
		e.byLabel.Add(workload.AllNamespaces, pods.Labels, pods)
	}
}
