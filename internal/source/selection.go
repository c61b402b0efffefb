package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A Selection chooses workloads. An empty field chooses all.
type Selection struct {
	Selector                 string
	Kinds, Names, Namespaces []string
	// Path, if set, is where the list is, in place of a workload's pod spec.
	Path string

	parsed labels.Selector
	steps  []fieldpath.Step
}

// Parse checks the fields. It must be called before any other method.
func (s *Selection) Parse() (err error) {
	s.parsed, err = labels.Parse(s.Selector)
	if err != nil {
		return fmt.Errorf("--selector: %s is not a label selector such as app=web,tier!=db: %w",
			phrase.Quote(s.Selector), err)
	}
	s.steps, err = fieldpath.Path(s.Path).Steps()
	if err != nil {
		return fmt.Errorf("--path: %w", err)
	}
	for i, kind := range s.Kinds {
		s.Kinds[i] = canonicalKind(kind)
	}
	return nil
}

var shortKinds = map[string]*workload.Kind{
	"deploy": workload.Deployment, "sts": workload.StatefulSet, "ds": workload.DaemonSet, "rs": workload.ReplicaSet,
	"cj": workload.CronJob, "rc": workload.ReplicationController, "po": workload.Pod,
}

// canonicalKind understands the ways in which kubectl lets one spell a built-in kind.
func canonicalKind(spelling string) string {
	lower := strings.ToLower(spelling)
	for _, kind := range workload.Kinds {
		if lower == strings.ToLower(kind.Name) || lower == kind.Resource || shortKinds[lower] == kind {
			return kind.Name
		}
	}
	return spelling
}

// NamesKind reports whether a kind is asked for by name.
func (s *Selection) NamesKind(kind string) bool {
	return slices.ContainsFunc(s.Kinds, func(k string) bool { return strings.EqualFold(k, kind) })
}

// Matches reports whether the object is chosen.
func (s *Selection) Matches(o manifest.Object) bool {
	return (len(s.Kinds) == 0 || s.NamesKind(o.Kind)) &&
		(len(s.Names) == 0 || slices.Contains(s.Names, o.Name())) &&
		(len(s.Namespaces) == 0 || slices.Contains(s.Namespaces, cmp.Or(o.Namespace(), "default"))) &&
		(s.parsed.Empty() || s.parsed.Matches(labels.Set(decode.Labels(o))))
}

// A Target is a place for a list. Its Workload is nil if the list is not a workload's own.
type Target struct {
	Item
	List fieldpath.Path
}

// Name returns the object's name or, if it has none, the list's path.
func (t Target) Name() string { return cmp.Or(t.String(), string(t.List)) }

// Target returns where an object has, or would have, its list, and whether it is chosen.
func (s *Selection) Target(o Item, in Input) (t Target, chosen bool) {
	t = Target{Item: o, List: fieldpath.Of(s.steps)}
	if t.Workload == nil && s.NamesKind(t.Kind) && t.Node.At(workload.Custom.PodSpec()) != nil {
		t.Workload = workload.Custom
	}
	if t.Workload != nil && s.Path == "" {
		t.List = t.Workload.Constraints()
	} else if t.Workload != nil && t.List != t.Workload.Constraints() {
		t.Workload = nil
	}
	return t, s.Matches(o.Object) && (t.Workload != nil || s.Path != "" && s.pathFits(o.Object, in.Walked))
}

// pathFits keeps --path out of the other objects that a file or folder holds.
func (s *Selection) pathFits(o manifest.Object, walked bool) bool {
	exists := func(depth int) bool { return o.Node.At(fieldpath.Of(s.steps[:depth])) != nil }
	switch group := decode.Group(o); {
	case exists(len(s.steps)), len(s.Kinds)+len(s.Names) > 0:
		return true
	case o.Kind == "":
		return !walked
	default:
		isCustom := strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")
		return isCustom && len(s.steps) > 1 && exists(min(len(s.steps)-1, 2))
	}
}

// Count enters the target in its document's account.
func (t Target) Count(doc *Document) {
	if t.Workload == nil {
		doc.Account.Lists++
	} else {
		doc.Account.Workloads++
	}
}

// NothingMatched says so, with what may be the reason.
func (s *Selection) NothingMatched(what string) string {
	message := "nothing matched: found no " + what
	if s.Selector != "" || len(s.Kinds)+len(s.Names)+len(s.Namespaces) > 0 {
		message += " that the flags select"
	}
	for _, kind := range s.Kinds {
		if near, ok := phrase.Nearest(kind, workload.KindNames()); ok && near != kind {
			return message + "; did you mean --kind " + near + "?"
		}
	}
	if s.Path != "" {
		return message + "; to create " + s.Path + " in an object, name its --kind"
	}
	return message
}

// LabelSelector returns Selector in the API's form. Unlike metav1.ParseToLabelSelector, it takes !=.
func (s *Selection) LabelSelector() (*metav1.LabelSelector, error) {
	const in, notIn = metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn
	operators := map[selection.Operator]metav1.LabelSelectorOperator{
		selection.In: in, selection.Equals: in, selection.DoubleEquals: in,
		selection.NotIn: notIn, selection.NotEquals: notIn,
		selection.Exists: metav1.LabelSelectorOpExists, selection.DoesNotExist: metav1.LabelSelectorOpDoesNotExist,
	}
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{}}
	requirements, _ := s.parsed.Requirements()
	for _, r := range requirements {
		values := slices.Sorted(slices.Values(r.ValuesUnsorted()))
		_, taken := selector.MatchLabels[r.Key()]
		switch operator, ok := operators[r.Operator()]; {
		case !ok:
			return nil, fmt.Errorf("--selector: a policy cannot compare numbers, as %s does", r.String())
		case operator == in && len(values) == 1 && !taken:
			selector.MatchLabels[r.Key()] = values[0]
		default:
			requirement := metav1.LabelSelectorRequirement{Key: r.Key(), Operator: operator, Values: values}
			selector.MatchExpressions = append(selector.MatchExpressions, requirement)
		}
	}
	return selector, nil
}
