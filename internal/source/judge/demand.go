package judge

import (
	"cmp"
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// Demand gives the workloads what the project file asks of them, as annotations would. Their own win.
// locate returns a file's name as the project file has it.
func (in *Input) Demand(entries []config.Demand, locate func(file string) string) {
	in.failOn = map[string]string{}
	for i := 0; len(entries) > 0 && i < len(in.Objects); i++ {
		w, isWorkload, _ := workload.Of(in.Objects[i])
		meta, hasMeta := in.Objects[i].(metav1.Object)
		if !isWorkload || !hasMeta {
			continue
		}
		var files []string
		for _, file := range in.filesOf(i) {
			files = append(files, locate(file))
		}
		d := config.DemandOn(entries, w.Namespace(), labels.Merge(w.Labels, meta.GetLabels()), files)
		in.failOn[w.String()] = d.FailOn
		annotations := map[string]string{}
		maps.Copy(annotations, meta.GetAnnotations())
		if least := cmp.Or(annotations[verify.MinAvailableAnnotation], d.MinAvailable); least != "" {
			annotations[verify.MinAvailableAnnotation] = least
		}
		annotations[rule.IgnoreAnnotation] = strings.Join(append(d.Disable, annotations[rule.IgnoreAnnotation]), ",")
		meta.SetAnnotations(annotations)
	}
}

// filesOf returns the file of the object at an index. For one that is built, those are the files of the releases that
// lead to it, the nearest first, and then what goes into its own build.
func (in *Input) filesOf(index int) (files []string) {
	b := in.builds[in.Refs[index].Input()]
	if b == nil {
		return []string{in.Place(index, diag.Diagnostic{}).File}
	}
	for _, link := range b.Chain() {
		if link.Declared != nil {
			file, _ := link.Declared.Place("", false)
			files = append(files, file)
		}
	}
	return append(files, b.Pieces...)
}

// FailOn returns the least severity that fails the run for an object, or "" if the project file names none.
func (in *Input) FailOn(object string) string { return in.failOn[object] }
