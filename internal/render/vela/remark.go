package vela

import (
	"cmp"
	"slices"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/render/evaluate"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// OnCronJob is what to say of the spread trait on a component that makes a CronJob.
const OnCronJob = "the trait patches spec.template, which a CronJob does not have, " +
	"so its pods are not spread; use a preset trait, made with definition --defaults"

// patch applies a trait's patch to the workload. If the patch is for spec.template and the workload's pods are not
// there, it warns and leaves that part out.
func (r *renderer) patch(p *evaluate.Patch, trait Entry) (err error) {
	podSpec := p.Value.At(workload.Custom.PodSpec())
	if len(podSpec.Entries()) > 0 && !r.hasPodTemplate() {
		r.warnOfMissedPods(trait, podSpec.Get(workload.ConstraintsField) != nil)
		p.Value = p.Value.With("spec", p.Value.Get("spec").Without("template"))
	}
	r.workload, err = patched(r.workload, p)
	return err
}

// hasPodTemplate reports whether the workload's pods come from spec.template. For a built-in kind that is known.
// A custom kind is taken to have a pod template if it has that field.
func (r *renderer) hasPodTemplate() bool {
	if kind := r.kind(); kind != workload.Custom {
		return kind.Template == workload.Custom.Template
	}
	return r.workload.At(workload.Custom.Template) != nil
}

func (r *renderer) warnOfMissedPods(trait Entry, hasConstraints bool) {
	kind := cmp.Or(r.workload.Get("kind").Scalar(), "object")
	switch {
	case r.kind() == workload.CronJob && hasConstraints:
		r.warn(trait, rule.TraitOnCronJob, OnCronJob)
	case r.kind() == workload.CronJob:
		r.warn(trait, rule.TraitOnCronJob,
			"the trait patches spec.template, which a CronJob does not have, so it does not reach the pods")
	default:
		r.warn(trait, rule.TraitMissesWorkload, "the trait patches spec.template of the component's first object, "+
			"and this "+kind+" has none, so it reaches no pods; put the workload first")
	}
}

func (r *renderer) warn(trait Entry, ruleID, message string) {
	r.remark(r.app.Diagnostic(diag.Warning, ruleID, trait.Path.Child("type"), false, message))
}

func (r *renderer) refuse(entry Entry, err error) {
	message := "KubeVela refuses the Application: in the component " + r.component.Name + ", " + err.Error()
	r.remark(r.app.Diagnostic(diag.Error, rule.Invalid, entry.Path.Child("type"), false, message))
}

// remark adds each diagnostic once, although every step of the workflow may come upon it.
func (r *renderer) remark(d diag.Diagnostic) {
	if !slices.Contains(r.Remarks, d) {
		r.Remarks = append(r.Remarks, d)
	}
}

// doubt records something unknown that may change every object of the component.
func (r *renderer) doubt(unknown Unknown) {
	r.addUnknown(unknown)
	r.unknowns = append(r.unknowns, unknown.ofObject())
}

// unknownType describes a component or a trait whose type cannot be evaluated.
func (r *renderer) unknownType(noun string, entry Entry, why error) Unknown {
	unknown := unknownEntry(noun+" "+phrase.Quote(entry.Type)+" of "+r.component.Name, entry)
	unknown.Why = why.Error()
	return unknown
}
