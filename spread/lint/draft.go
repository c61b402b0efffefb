package lint

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/spread/diag"
)

// path returns the path of a field, which may be "", of the constraint at index.
func (s *Subject) path(index int, field fieldpath.Path) fieldpath.Path {
	return fieldpath.Path(s.Path).Index(index).Join(field)
}

// A draft is a finding that a rule is still putting together.
type draft struct {
	path     fieldpath.Path
	message  string
	severity diag.Severity
	fix      []Edit
}

func (f *draft) finding() Finding {
	return Finding{
		Diagnostic: diag.Diagnostic{Path: string(f.path), Message: f.message, Severity: f.severity},
		Fix:        f.fix,
	}
}

// found starts a finding at a path.
func found(path fieldpath.Path, format string, args ...any) *draft {
	return &draft{path: path, message: fmt.Sprintf(format, args...)}
}

func (f *draft) asNote() *draft {
	f.severity = diag.Note
	return f
}

// withSetFix gives a finding the fix of setting a value, and withRemoveFix that of removing one.
func withSetFix[T any](f *draft, path fieldpath.Path, value T) *draft {
	data, _ := json.Marshal(value) // strings and API types always encode
	f.fix = []Edit{{Path: string(path), Value: data}}
	return f
}

func withRemoveFix(f *draft, path fieldpath.Path) *draft {
	f.fix = []Edit{{Path: string(path)}}
	return f
}

// A constraint is one entry of a subject's list, with the subject around it.
type constraint struct {
	*corev1.TopologySpreadConstraint
	*Subject
	// position is its index in the list.
	position int
}

func (c constraint) field(name fieldpath.Path) fieldpath.Path { return c.path(c.position, name) }

func (c constraint) isHard() bool { return c.WhenUnsatisfiable == corev1.DoNotSchedule }

// perConstraint makes a rule's Check from a function that looks at one constraint. It skips the constraints that
// Kubernetes refuses and those of a DaemonSet, which have a finding already.
func perConstraint(check func(constraint) *draft) func(*Subject) []Finding {
	return func(s *Subject) (findings []Finding) {
		if s.pods != nil && s.pods.Kind == workload.DaemonSet {
			return nil
		}
		for i := range s.Constraints {
			if s.refused[i] {
				continue
			}
			if f := check(constraint{&s.Constraints[i], s, i}); f != nil {
				findings = append(findings, f.finding())
			}
		}
		return findings
	}
}

// perSubject makes a rule's Check from a function that has at most one finding on a whole subject.
func perSubject(check func(*Subject) *draft) func(*Subject) []Finding {
	return func(s *Subject) []Finding {
		if f := check(s); f != nil {
			return []Finding{f.finding()}
		}
		return nil
	}
}
