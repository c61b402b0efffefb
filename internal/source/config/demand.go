package config

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A Demand says what verify asks of some workloads. A field that is empty leaves that as it is.
type Demand struct {
	MinAvailable string
	FailOn       FailOn
	Disable      []string

	namespaces, paths []string
	selector          labels.Selector
}

func (r projectReader) demand(at fieldpath.Path) Demand {
	r.onlyKeys(at, "namespaces", "selector", "paths", "minAvailable", "disable", "failOn")
	d := Demand{
		MinAvailable: r.text(at.Child("minAvailable")), FailOn: r.failOn(at.Child("failOn")),
		Disable:    r.rules(at.Child("disable"), r.vocabulary.Checks),
		namespaces: each(r.reader, at.Child("namespaces"), r.text),
		paths:      each(r.reader, at.Child("paths"), r.existingPath),
	}
	if err := r.vocabulary.ValidateMinAvailable(d.MinAvailable); err != nil && d.MinAvailable != "" {
		r.fail(at.Child("minAvailable"), false, err.Error())
	}
	var err error
	d.selector, err = labels.Parse(r.text(at.Child("selector")))
	if err != nil {
		r.fail(at.Child("selector"), false,
			phrase.Quote(r.text(at.Child("selector")))+" is not a label selector such as tier=batch")
	}
	return d
}

// DemandOn merges the entries that are for a workload, of which later ones win. files are those that it comes from.
func DemandOn(entries []Demand, namespace string, own labels.Set, names []string) (merged Demand) {
	for _, d := range entries {
		holdsOne := func(path string) bool {
			return slices.ContainsFunc(names, func(file string) bool { return files.Within(file, path) })
		}
		if len(d.namespaces) > 0 && !slices.Contains(d.namespaces, namespace) || !d.selector.Matches(own) ||
			len(d.paths) > 0 && !slices.ContainsFunc(d.paths, holdsOne) {
			continue
		}
		merged.MinAvailable, merged.FailOn = cmp.Or(d.MinAvailable, merged.MinAvailable),
			cmp.Or(d.FailOn, merged.FailOn)
		merged.Disable = append(merged.Disable, d.Disable...)
	}
	return merged
}
