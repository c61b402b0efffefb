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

// patch applies a trait's patch, without a pod spec that the workload has no place for.
func (r *renderer) patch(p *evaluate.Patch, trait Entry) (err error) {
	podSpec := p.Value.At(workload.Custom.PodSpec())
	if len(podSpec.Entries()) > 0 && !r.hasPodTemplate() {
		r.reportMiss(trait, podSpec.Get(workload.ConstraintsField) != nil)
		p.Value = p.Value.With("spec", p.Value.Get("spec").Without("template"))
	}
	r.workload, err = patched(r.workload, p)
	return err
}

// hasPodTemplate takes a custom kind to have one if anything is there. Any other has it whatever is written.
func (r *renderer) hasPodTemplate() bool {
	if kind := r.kind(); kind != workload.Custom {
		return kind.Template == workload.Custom.Template
	}
	return r.workload.At(workload.Custom.Template) != nil
}

func (r *renderer) reportMiss(trait Entry, hasConstraints bool) {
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

// remark adds each once, although every step of the workflow may come upon it.
func (r *renderer) remark(d diag.Diagnostic) {
	if !slices.Contains(r.Remarks, d) {
		r.Remarks = append(r.Remarks, d)
	}
}

func (r *renderer) leaveOut(what string, entry Entry, why unknownError) *Unknown {
	r.Unknown = append(r.Unknown, Unknown{
		What: what + " " + phrase.Quote(entry.Type) + " of " + r.component.Name, Why: string(why),
		Path: entry.Path, Position: entry.Node.Position,
	})
	return &r.Unknown[len(r.Unknown)-1]
}
