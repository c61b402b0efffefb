package source

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/render/helm"
)

// helm template prints a namespace only where a template writes one, while an install puts the other objects into the
// same namespace. Many charts write it in the Deployment and not in the PodDisruptionBudget. Taken as printed, that
// budget would cover no pod.

// A printedRelease tells the objects of one release from the others that helm has printed.
type printedRelease struct {
	// chart is "" for an object that helm has not printed. instance is the release's name, if a label gives it.
	chart, instance string
}

func (d *Document) printedReleaseOf(o Item) printedRelease {
	chart, _, isOfChart := strings.Cut(helm.SourceOf(d.Text), "/templates/")
	if !isOfChart || d.Input.Build != nil { // a build knows its namespace
		return printedRelease{}
	}
	labels := o.Node.Get("metadata", "labels")
	instance := cmp.Or(labels.Get("app.kubernetes.io/instance").Scalar(), labels.Get("release").Scalar())
	return printedRelease{chart, strings.Clone(instance)}
}

// InNamespacesOfReleases takes the documents of one file. Each object that helm has printed without a namespace gets
// the one that the workloads of its release agree on. If none of those names one, its budgets and autoscalers tell.
func InNamespacesOfReleases(documents []Placed) {
	ofWorkloads, ofGuards := namespacesByRelease{}, namespacesByRelease{}
	var lacking []Object
	for _, document := range documents {
		for _, o := range document.Objects {
			meta, hasMeta := o.Typed.(metav1.Object)
			if !hasMeta || o.release.chart == "" {
				continue
			}
			_, isBudget := o.Typed.(*policyv1.PodDisruptionBudget)
			if o.IsWorkload() {
				ofWorkloads.add(o.release, meta.GetNamespace())
			} else if meta.GetNamespace() != "" && (isBudget || inventory.ReferredName(o.Typed) != "") {
				ofGuards.add(o.release, meta.GetNamespace())
			}
			if meta.GetNamespace() == "" {
				lacking = append(lacking, o)
			}
		}
	}
	for _, o := range lacking {
		namespaces := ofWorkloads.of(o.release)
		if slices.Equal(namespaces, []string{""}) {
			namespaces = ofGuards.of(o.release)
		}
		// Some workloads may name it and others not. But kube-system is likely to be fixed in a template.
		if len(namespaces) == 2 && namespaces[0] == "" && namespaces[1] != metav1.NamespaceSystem {
			namespaces = namespaces[1:]
		}
		if len(namespaces) == 1 {
			o.Typed.(metav1.Object).SetNamespace(namespaces[0])
		}
	}
}

type namespacesByRelease map[printedRelease]map[string]bool

func (all namespacesByRelease) add(release printedRelease, namespace string) {
	for _, key := range []printedRelease{release, {chart: release.chart}} {
		if all[key] == nil {
			all[key] = map[string]bool{}
		}
		all[key][namespace] = true
	}
}

// of falls back on all the releases of the chart, since not every object has the label that names its release.
func (all namespacesByRelease) of(release printedRelease) []string {
	if all[release] == nil {
		release.instance = ""
	}
	return slices.Sorted(maps.Keys(all[release]))
}
