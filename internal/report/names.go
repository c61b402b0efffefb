package report

import (
	"slices"
	"strconv"
	"strings"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/text/phrase"
)

// shortName leaves out the default namespace.
func shortName(kind, namespace, name string) string {
	if namespace == "default" {
		namespace = ""
	}
	return workload.ObjectName(kind, namespace, name)
}

func (s Scope) describe() string {
	if s.Cluster != "" {
		return "cluster " + s.Cluster
	}
	return s.Build
}

// describe names a workload with its scope, as in "Deployment/shop/web in cluster prod".
func (id ID) describe() string {
	return joinNonEmpty(" in ", shortName(id.Kind, id.Namespace, id.Name), id.Scope().describe())
}

// nameOf names a workload, and its scope too if the report has several.
func (r *Report) nameOf(id ID) string {
	if len(r.Scopes) > 1 {
		return id.describe()
	}
	return shortName(id.Kind, id.Namespace, id.Name)
}

func (r *Report) namesOf(workloads []Workload) (names []string) {
	for _, w := range workloads {
		names = append(names, r.nameOf(w.ID))
	}
	return names
}

// listOf names up to limit workloads. It shortens a long list, as in "Deployments in shop: cart, web; and 3 more".
func (r *Report) listOf(workloads []Workload, limit int) string {
	if len(workloads) <= few {
		return phrase.And(r.namesOf(workloads))
	}
	headingOf := func(w Workload) string {
		heading := w.Kind + "s in " + w.Namespace
		if len(r.Scopes) > 1 {
			return joinNonEmpty(" of ", heading, w.ID.Scope().describe())
		}
		return heading
	}
	var parts []string
	for _, group := range groupBy(atMost(workloads, limit), headingOf) {
		var names []string
		for _, w := range group {
			names = append(names, w.Name)
		}
		parts = append(parts, headingOf(group[0])+": "+strings.Join(names, ", "))
	}
	if len(workloads) > limit {
		parts = append(parts, "and "+strconv.Itoa(len(workloads)-limit)+" more")
	}
	return strings.Join(parts, "; ")
}

// allOf returns "both", "all 3" and so on.
func allOf(count int) string {
	if count == 2 {
		return "both"
	}
	return "all " + strconv.Itoa(count)
}

// eachOnce has a name that several namespaces or clusters have only once, as in "web in 2 places".
func eachOnce(names []string) (once []string) {
	for _, namesakes := range groupBy(names, func(name string) string { return name }) {
		name := namesakes[0]
		if len(namesakes) > 1 {
			name += " in " + phrase.Count(len(namesakes), "place")
		}
		once = append(once, name)
	}
	return once
}

// placeOf returns "file:line, from origin" without the parts that are not known.
func placeOf(file string, line int, origin string) string {
	if line > 0 {
		file += ":" + strconv.Itoa(line)
	}
	return joinNonEmpty(", from ", file, origin)
}

func (w Workload) place() string { return placeOf(w.At.File, w.At.Line, w.At.Origin) }

func joinNonEmpty(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func atMost[List ~[]T, T any](list List, limit int) List { return list[:min(len(list), limit)] }

// groupBy gathers the items that have the same key. The groups are in the order of their first items.
func groupBy[T any, Key comparable](items []T, keyOf func(T) Key) (groups [][]T) {
	indexes := map[Key]int{}
	for _, item := range items {
		key := keyOf(item)
		if _, isKnown := indexes[key]; !isKnown {
			indexes[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[indexes[key]] = append(groups[indexes[key]], item)
	}
	return groups
}
