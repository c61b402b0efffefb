package report

import (
	"slices"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/spread"
)

// This file shows a change as the lines of a diff. A field takes one line, so that a change can be read at a glance.

func fieldLine(sign, indent string, field manifest.Field) string {
	return sign + indent + field.Key.Text + ": " + field.Value.OneLine()
}

// budgetLines returns the PodDisruptionBudget to add, or nil if there is none.
func budgetLines(s *Suggestion) (lines []string) {
	for _, field := range s.BudgetToWrite().Entries() {
		if field.Key.Text != "spec" {
			lines = append(lines, fieldLine("+", "", field))
			continue
		}
		lines = append(lines, "+spec:")
		for _, inner := range field.Value.Entries() {
			lines = append(lines, fieldLine("+", "  ", inner))
		}
	}
	return lines
}

const topologyKeyField = "topologyKey"

// constraintLines returns how the written constraints become others. It leaves out those that stay as they are, and of
// one that changes it shows only the topologyKey and the fields that differ.
func constraintLines(s *Suggestion, to spread.Builder) []string {
	lines := []string{"+" + workload.ConstraintsField + ":"}
	if len(s.Written) > 0 {
		lines[0] = " " + workload.ConstraintsField + ":"
	}
	before := slices.Clone(nodeOf(orEmpty(s.Written), s.Placeholders).Elements())
	after := s.ConstraintsToWrite(to).Elements()
	// A list may have a hard and a soft constraint on one key, so those that agree in both are paired first.
	earlier := make([]*manifest.Node, len(after))
	for _, keys := range [][]string{{topologyKeyField, "whenUnsatisfiable"}, {topologyKeyField}} {
		for i, constraint := range after {
			isSame := func(old *manifest.Node) bool {
				return manifest.Equal(old.Only(keys...), constraint.Only(keys...))
			}
			if j := slices.IndexFunc(before, isSame); j >= 0 && earlier[i] == nil {
				earlier[i] = before[j]
				before = slices.Delete(before, j, j+1)
			}
		}
	}
	for _, removed := range before {
		lines = append(lines, linesOfConstraint(removed, nil)...)
	}
	for i, constraint := range after {
		lines = append(lines, linesOfConstraint(earlier[i], constraint)...)
	}
	return lines
}

// linesOfConstraint returns the difference between two versions of a constraint, either of which may be nil.
func linesOfConstraint(before, after *manifest.Node) []string {
	sign, either := " ", after
	switch {
	case manifest.Equal(before, after):
		return nil
	case before == nil:
		sign = "+"
	case after == nil:
		sign, either = "-", before
	}
	lines := []string{sign + "  - " + topologyKeyField + ": " + either.Get(topologyKeyField).OneLine()}
	addDiffering := func(sign string, own, other *manifest.Node) {
		for _, field := range own.Entries() {
			if key := field.Key.Text; key != topologyKeyField && !manifest.Equal(field.Value, other.Get(key)) {
				lines = append(lines, fieldLine(sign, "    ", field))
			}
		}
	}
	addDiffering("-", before, after)
	addDiffering("+", after, before)
	return lines
}
