package lint

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/fieldpath"
	"github.com/topospread/topospread/internal/workload"
	"github.com/topospread/topospread/spread/diag"
)

// path returns the path of a field, which may be "", of the constraint at index.
func (s *Subject) path(index int, field fieldpath.Path) fieldpath.Path {
	return fieldpath.Path(s.Path).Index(index).Join(field)
}

func found(path fieldpath.Path, format string, args ...any) *Finding {
	return &Finding{Diagnostic: diag.Diagnostic{Path: string(path), Message: fmt.Sprintf(format, args...)}}
}

func (f *Finding) asNote() *Finding {
	f.Severity = diag.Note
	return f
}

func setting[T any](f *Finding, path fieldpath.Path, value T) *Finding {
	data, _ := json.Marshal(value) // strings and API types always encode
	f.Fix = []Edit{{Path: string(path), Value: data}}
	return f
}

func removing(f *Finding, path fieldpath.Path) *Finding {
	f.Fix = []Edit{{Path: string(path)}}
	return f
}

// A constraint is one entry of a subject.
type constraint struct {
	*corev1.TopologySpreadConstraint
	*Subject
	at int
}

func (c constraint) field(name fieldpath.Path) fieldpath.Path { return c.path(c.at, name) }

func (c constraint) isHard() bool { return c.WhenUnsatisfiable == corev1.DoNotSchedule }

// each makes a rule of a check on one constraint. It leaves out constraints
// that are refused or of no use anyway, where further findings would be noise.
func each(check func(constraint) *Finding) func(*Subject) []Finding {
	return func(s *Subject) (findings []Finding) {
		if s.pods != nil && s.pods.Kind == workload.DaemonSet {
			return nil
		}
		for i := range s.Constraints {
			if s.refused[i] {
				continue
			}
			if f := check(constraint{&s.Constraints[i], s, i}); f != nil {
				findings = append(findings, *f)
			}
		}
		return findings
	}
}

// eachWithPods is [each] for a check that needs the workload.
func eachWithPods(check func(constraint) *Finding) func(*Subject) []Finding {
	return each(func(c constraint) *Finding {
		if c.pods == nil {
			return nil
		}
		return check(c)
	})
}

// whole makes a rule of a check on a workload.
func whole(check func(*Subject) *Finding) func(*Subject) []Finding {
	return func(s *Subject) []Finding {
		if s.pods == nil {
			return nil
		}
		if f := check(s); f != nil {
			return []Finding{*f}
		}
		return nil
	}
}
