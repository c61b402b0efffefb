package run

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/source"
)

// disregard takes the mutating policies with some names out of the scope, and records which it has found.
func (s *scope) disregard(names []string) {
	if len(names) == 0 {
		return
	}
	isDisregarded := func(obj runtime.Object) bool {
		meta, hasMeta := obj.(metav1.Object)
		if !hasMeta || !inventory.IsPolicy(obj) || !slices.Contains(names, meta.GetName()) {
			return false
		}
		s.disregarded = append(s.disregarded, obj.GetObjectKind().GroupVersionKind().Kind+" "+meta.GetName())
		return true
	}
	s.Objects = slices.DeleteFunc(slices.Clone(s.Objects), func(o source.Object) bool { return isDisregarded(o.Typed) })
	s.surroundings = slices.DeleteFunc(slices.Clone(s.surroundings), isDisregarded)
}

// premisesOnPolicies says that the verdicts rest on the user's word about the policies that are disregarded.
func (s *scope) premisesOnPolicies() (premises []string) {
	for _, policy := range s.disregarded {
		premises = append(premises, "the "+policy+" is disregarded, as the project file says")
	}
	return premises
}
