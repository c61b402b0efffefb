package validation

import (
	"cmp"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	k8svalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/text/phrase"
)

// The faults here are in what limits how many pods may go at once.
// Each has only a Path, from its object, and a Message.

// DeploymentStrategy returns what the API server refuses in one.
func DeploymentStrategy(s appsv1.DeploymentStrategy) []Fault {
	const path = fieldpath.Path("spec.strategy")
	types := []appsv1.DeploymentStrategyType{
		appsv1.RollingUpdateDeploymentStrategyType, appsv1.RecreateDeploymentStrategyType,
	}
	if faults := strategyType(path, s.Type, types, s.RollingUpdate != nil); faults != nil || s.RollingUpdate == nil {
		return faults
	}
	surge, unavailable := s.RollingUpdate.MaxSurge, s.RollingUpdate.MaxUnavailable
	unavailablePath := path.Join("rollingUpdate.maxUnavailable")
	if isZero(surge) && isZero(unavailable) {
		return []Fault{{
			Path: unavailablePath, Message: "is 0 and so is maxSurge, so no pod could be replaced; raise one",
		}}
	}
	return append(podCount(path.Join("rollingUpdate.maxSurge"), surge), shareOfPods(unavailablePath, unavailable)...)
}

// StatefulSetStrategy passes what depends on a feature gate: maxUnavailable, and the type Recreate.
func StatefulSetStrategy(s appsv1.StatefulSetUpdateStrategy) []Fault {
	if s.Type == "Recreate" {
		return nil
	}
	types := []appsv1.StatefulSetUpdateStrategyType{
		appsv1.RollingUpdateStatefulSetStrategyType, appsv1.OnDeleteStatefulSetStrategyType,
	}
	if s.RollingUpdate != nil && s.RollingUpdate.Partition != nil && *s.RollingUpdate.Partition < 0 {
		return []Fault{{Path: "spec.updateStrategy.rollingUpdate.partition", Message: Negative}}
	}
	return strategyType("spec.updateStrategy", s.Type, types, s.RollingUpdate != nil)
}

// Budget returns what the API server refuses in the limits of one.
func Budget(spec policyv1.PodDisruptionBudgetSpec) []Fault {
	if spec.MinAvailable != nil && spec.MaxUnavailable != nil {
		return []Fault{{Path: "spec.maxUnavailable", Message: "cannot stand beside minAvailable; keep one"}}
	}
	return append(shareOfPods("spec.minAvailable", spec.MinAvailable),
		shareOfPods("spec.maxUnavailable", spec.MaxUnavailable)...)
}

// Autoscaler returns what the API server refuses in the bounds of a HorizontalPodAutoscaler.
// A minimum of 0 depends on a feature gate, and passes.
func Autoscaler(least, most int32) []Fault {
	switch {
	case least < 0:
		return []Fault{{Path: "spec.minReplicas", Message: Negative}}
	case most < max(least, 1):
		return []Fault{{Path: "spec.maxReplicas", Message: "must be at least 1, and no less than minReplicas"}}
	}
	return nil
}

// Negative is the message for a number that is.
const Negative = "is negative; write 0 or more"

// strategyType takes the first of the types for the default, and for the one that rolls.
func strategyType[T ~string](path fieldpath.Path, given T, types []T, hasRollingUpdate bool) []Fault {
	switch given = cmp.Or(given, types[0]); {
	case given != types[0] && given != types[1]:
		return []Fault{{Path: path.Child("type"), Message: phrase.NotOneOf(given, types)}}
	case given != types[0] && hasRollingUpdate:
		message := "cannot stand beside the type " + string(given) + "; remove one"
		return []Fault{{Path: path.Child("rollingUpdate"), Message: message}}
	}
	return nil
}

func podCount(path fieldpath.Path, value *intstr.IntOrString) []Fault {
	switch {
	case value == nil:
	case value.Type == intstr.Int && value.IntVal < 0:
		return []Fault{{Path: path, Message: Negative}}
	case value.Type == intstr.String && len(k8svalidation.IsValidPercent(value.StrVal)) > 0:
		message := phrase.Quote(value.StrVal) + " is no percentage; write one such as 25%, or a number without quotes"
		return []Fault{{Path: path, Message: message}}
	}
	return nil
}

func shareOfPods(path fieldpath.Path, value *intstr.IntOrString) []Fault {
	const all = 100
	if percent, isOne := percentOf(value); isOne && percent > all {
		return []Fault{{Path: path, Message: "is above 100%"}}
	}
	return podCount(path, value)
}

func isZero(value *intstr.IntOrString) bool {
	percent, isOne := percentOf(value)
	return isOne && percent == 0 || value != nil && *value == intstr.FromInt32(0)
}

func percentOf(value *intstr.IntOrString) (percent int, isOne bool) {
	if value == nil {
		return 0, false
	}
	digits, isOne := strings.CutSuffix(value.StrVal, "%")
	percent, err := strconv.Atoi(digits)
	return percent, isOne && err == nil
}
