package report

import (
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/spread/verify"
)

// idOf returns the ID of the scope's workload that a verdict names as Kind/namespace/name.
func (s Scope) idOf(name string) ID {
	kind, rest, _ := strings.Cut(name, "/")
	namespace, name, _ := strings.Cut(rest, "/")
	return s.Qualify(workload.NewID(kind, namespace, name))
}

// dependencies returns the workloads that a workload depends on directly.
func (w Workload) dependencies() (ids []ID) {
	for _, name := range w.DependsOn {
		ids = append(ids, w.ID.Scope().idOf(name))
	}
	return ids
}

// dependents has, for each workload, those that depend on it directly.
type dependents map[ID][]ID

func dependentsIn(workloads []Workload) dependents {
	d := dependents{}
	for _, w := range workloads {
		for _, id := range w.dependencies() {
			d[id] = append(d[id], w.ID)
		}
	}
	return d
}

// of returns the other workloads that depend on any of some, at any distance, the nearest first.
func (d dependents) of(ids ...ID) []ID {
	reached, isReached := slices.Clone(ids), map[ID]bool{}
	for _, id := range ids {
		isReached[id] = true
	}
	for i := 0; i < len(reached); i++ {
		for _, next := range d[reached[i]] {
			if !isReached[next] {
				reached, isReached[next] = append(reached, next), true
			}
		}
	}
	return reached[len(ids):]
}

func mostExposedFirst(a, b verify.Exposure) int {
	leastFirst := []verify.Exposure{verify.ExposureInternal, verify.ExposureCluster, verify.ExposurePublic}
	return slices.Index(leastFirst, b) - slices.Index(leastFirst, a)
}
