package run

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// demandsByWorkload holds what the project file asks of single workloads.
type demandsByWorkload map[report.ID]config.Demand

// applyDemands gives the workloads what the entries under "workloads" in the project file ask of them. It does so with
// annotations, and a workload's own annotations win. asInProject returns a file's name as the project file has it.
func applyDemands(scopes []*scope, entries []config.Demand, asInProject func(file string) string) demandsByWorkload {
	demands := demandsByWorkload{}
	if len(entries) == 0 {
		return demands
	}
	for _, s := range scopes {
		for i, obj := range s.Typed() {
			w, isWorkload := s.workloadAt(i)
			meta, hasMeta := obj.(metav1.Object)
			if !isWorkload || !hasMeta {
				continue
			}
			var files []string
			for _, file := range s.filesOf(i) {
				files = append(files, asInProject(file))
			}
			demand := config.DemandOn(entries, w.Namespace(), labels.Merge(w.Labels, meta.GetLabels()), files)
			demands[s.idAt(i, w.KindName, w.Namespace(), w.Meta.GetName())] = demand
			meta.SetAnnotations(withDemand(meta.GetAnnotations(), demand))
		}
	}
	return demands
}

func withDemand(own map[string]string, demand config.Demand) map[string]string {
	annotations := map[string]string{}
	maps.Copy(annotations, own)
	if least := cmp.Or(own[verify.MinAvailableAnnotation], demand.MinAvailable); least != "" {
		annotations[verify.MinAvailableAnnotation] = least
	}
	ignored := slices.Concat(demand.Disable, []string{own[rule.IgnoreAnnotation]})
	annotations[rule.IgnoreAnnotation] = strings.Join(ignored, ",")
	return annotations
}

// filesOf returns the file of the object at an index. For an object that is built, it returns the files of the
// releases that lead to it, and all that goes into its own build.
func (s *scope) filesOf(index int) (files []string) {
	build := s.At(index).Build
	if build == nil {
		return []string{s.Place(index, diag.Diagnostic{}).File}
	}
	for _, link := range build.Chain() {
		if link.Declared != nil {
			file, _ := link.Declared.Place("", false)
			files = append(files, file)
		}
	}
	return append(files, build.Pieces...)
}
