package render

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/spread/diag"
)

// An Expansion is the objects that one written object stands for, as a KubeVela Application does for its components',
// and an operator's resource for what the operator makes.
// Unlike a [Build], it needs no program and no other file, so it is made while the input streams by.
type Expansion struct {
	Objects []*Made
	// Remarks are on what is written. An error says that the object would be refused.
	Remarks diag.List
	// Gaps are the parts of the object that could not be followed.
	Gaps []Gap
	// Edits returns the edits to the object's document that give workloads their lists and change nothing else,
	// and the workloads that those serve.
	Edits func(wanted Lists) (edits []manifest.Edit, served map[*Made]bool)
	// BudgetAdvice says where a PodDisruptionBudget has to come from, if it cannot stand beside the object.
	BudgetAdvice string
	// IsOfOperator says that the object is an operator's resource.
	IsOfOperator bool
}

// A Made is an object of an [Expansion].
type Made struct {
	manifest.Site
	// Workload is set for a plain manifest, and for an operator's workload, whose site has the resource's kind.
	Workload *workload.Kind
	// ListPath is where the written object then has the constraints, or "" if it has no field for them.
	// IsListCopied says that they reach this workload as they are written, and reach no other.
	ListPath     fieldpath.Path
	IsListCopied bool
	// Cluster is where it goes, or "" for where its file is applied.
	Cluster  string
	Unknowns []workload.Unknown
	// Placeholders are values of the written object, such as ${INSTANCES}, in whose place a default was taken.
	Placeholders []string
	// IsReplaced says that another version of it is deployed to the same place later.
	IsReplaced bool
}

// Constraints returns those of a workload that has its own [Made.Workload].
func (m *Made) Constraints() decode.List {
	return decode.Constraints(m.Node.At(m.Workload.Constraints()), decode.Kubernetes)
}

// Lists has the constraints that some workloads should have.
type Lists map[*Made][]corev1.TopologySpreadConstraint

// A Gap is a part of an object whose effect is not known.
type Gap struct {
	What string
	Path fieldpath.Path
	Line int
	// Workload names one that may have pods, and is missing from the expansion because of it.
	Workload string
}

// Itself returns the expansion of a plain manifest, which stands for nothing else.
func Itself(site manifest.Site, kind *workload.Kind) *Expansion {
	made := &Made{Site: site, Workload: kind}
	if kind != nil {
		made.ListPath = kind.Constraints()
	}
	edits := func(wanted Lists) ([]manifest.Edit, map[*Made]bool) {
		list, isWanted := wanted[made]
		if !isWanted {
			return nil, nil
		}
		value := decode.UpdatedList(site.Node.At(kind.Constraints()), decode.Kubernetes, list)
		return []manifest.Edit{{Path: site.Path.Join(kind.Constraints()), Value: value}}, map[*Made]bool{made: true}
	}
	return &Expansion{Objects: []*Made{made}, Edits: edits}
}
