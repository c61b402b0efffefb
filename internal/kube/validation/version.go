package validation

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A Version is the minor version of Kubernetes 1.
type Version uint

// The first versions that have a feature turned on.
const (
	HasConstraints          Version = 18
	HasNodePolicies         Version = 26
	HasMinDomains           Version = 27
	HasMatchLabelKeys       Version = 27
	HasUnhealthyPodEviction Version = 27
	HasAdmissionPolicy      Version = 32 // behind a gate
	HasSelectorMerge        Version = 34
	// Newest is the latest version whose rules are known here.
	Newest Version = 37
)

// ParseVersion reads 1.33, v1.33.2 or v1.33.2-eks-1234. The empty string is [Newest].
func ParseVersion(text string) (Version, error) {
	if text == "" {
		return Newest, nil
	}
	v, err := version.ParseGeneric(text)
	if err != nil || v.Major() != 1 || Version(v.Minor()) < HasConstraints {
		return 0, errors.New(phrase.Quote(text) + " is not a version of Kubernetes with topology spread constraints; " +
			"write one from 1.18 on, like 1.33")
	}
	return Version(v.Minor()), nil
}

func (v Version) String() string { return fmt.Sprint("1.", uint(v)) }

// EmptySelectorCountsAll reports whether the selector {} counts every pod in the namespace, rather than none.
func (v Version) EmptySelectorCountsAll() bool { return v <= 26 || v >= 38 }

// AdmissionPolicyAPI returns the API version of MutatingAdmissionPolicy, or "" if there is none yet.
func (v Version) AdmissionPolicyAPI() string {
	const group = "admissionregistration.k8s.io/"
	switch {
	case v >= 36:
		return group + "v1"
	case v >= 34:
		return group + "v1beta1"
	case v >= HasAdmissionPolicy:
		return group + "v1alpha1"
	}
	return ""
}

// Lacks returns a fault for each field that the version does not have.
func (v Version) Lacks(constraints []corev1.TopologySpreadConstraint) []Fault {
	var faults []Fault
	for i, c := range constraints {
		check := func(name string, isSet bool, since Version) {
			if !isSet || v >= since {
				return
			}
			path := fieldpath.Path("").Index(i).Child(name)
			message := fmt.Sprintf("Kubernetes %s does not have this field turned on, and drops or refuses it; "+
				"remove it, or use %s or later", v, since)
			faults = append(faults, Fault{Index: i, Path: path, AtKey: true, Message: message})
		}
		check("minDomains", c.MinDomains != nil, HasMinDomains)
		check("nodeAffinityPolicy", c.NodeAffinityPolicy != nil, HasNodePolicies)
		check("nodeTaintsPolicy", c.NodeTaintsPolicy != nil, HasNodePolicies)
		check("matchLabelKeys", len(c.MatchLabelKeys) > 0, HasMatchLabelKeys)
	}
	return faults
}
