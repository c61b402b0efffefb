package judge

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

// Verified is verify's result on one scope.
type Verified struct {
	config.Scope
	verify.Result
	Input *Input
	// Placed has the findings, each in its file.
	Placed diag.List
}

// Verify judges an input, and places the findings in the files.
// paths and flags are those that give a simulation the same objects and cluster.
func Verify(ctx context.Context, in Input, paths, flags []string) (Verified, error) {
	result, err := verify.RunContext(ctx, in.Target, slices.Concat(in.Objects, in.Related), in.Options)
	findings := slices.Concat(in.Faults, in.Notes)
	for _, f := range result.Findings {
		findings = append(findings, in.Place(f.Index, f.Diagnostic))
	}
	for _, c := range in.Unknown {
		w, unknowns := unknownWorkload(c, in.Options)
		result.Workloads = append(result.Workloads, w)
		findings = append(findings, unknowns...)
	}
	args := slices.Concat(paths, flags)
	if in.Build != "" {
		args = append(args, "--scope="+in.Build)
	}
	if in.Cluster != "" {
		args = append(args, "--cluster="+in.Cluster)
	}
	for _, w := range result.Workloads {
		for i, o := range w.Checks {
			if len(o.Replay) > 0 {
				w.Checks[i].Replay = slices.Concat(o.Replay[:1], args, o.Replay[1:])
			}
		}
	}
	return Verified{in.Scope, result, &in, findings}, err
}

// unknownWorkload stands in the table for a component whose objects are not known.
func unknownWorkload(c source.UnknownComponent, opts verify.Options) (w verify.Workload, findings diag.List) {
	w = verify.Workload{Kind: "Component", Namespace: cmp.Or(c.Namespace, metav1.NamespaceDefault), Name: c.Name}
	w.Checks, w.Index = []verify.Outcome{}, -1
	for _, check := range verify.Checks() {
		if slices.Contains(opts.Disable, check) {
			continue
		}
		finding := c.Diagnostic
		finding.Rule, finding.Message = string(check), words.Unjudged+c.Message
		finding.Object = workload.ObjectName(w.Kind, c.Namespace, c.Name)
		findings = append(findings, finding)
		w.Checks = append(w.Checks, verify.Outcome{
			Check: check, Verdict: verify.Unknown, Severity: finding.Severity, Reason: finding.Message,
			Cause: words.Unknown,
			Steps: []string{}, Replay: []string{},
		})
	}
	return w, findings
}

// A Judged is a workload with its verdicts, and where it is.
type Judged struct {
	config.Scope
	verify.Workload
	// At has its place, and its name as findings give it.
	At diag.Diagnostic
	// Reported are the outcomes that have a finding. Others may be in a baseline.
	Reported []verify.Outcome
}

// Judged returns the workloads, given the findings that are to be reported.
func (v Verified) Judged(findings diag.List) (all []Judged) {
	kept := map[[2]string]diag.Diagnostic{}
	for _, d := range findings {
		kept[[2]string{d.Object, d.Rule}] = d
	}
	for _, w := range v.Workloads {
		judged := Judged{Scope: v.Scope, Workload: w, At: v.At(w)}
		judged.Checks = slices.Clone(w.Checks)
		for i, o := range w.Checks {
			d := kept[[2]string{workload.ObjectName(w.Kind, w.Namespace, w.Name), string(o.Check)}]
			if w.Namespace == metav1.NamespaceDefault { // which a finding names only if the object does
				d = cmp.Or(d, kept[[2]string{workload.ObjectName(w.Kind, "", w.Name), string(o.Check)}])
			}
			if d.Severity == "" || o.Severity == "" {
				judged.Checks[i].Severity = ""
				continue
			}
			judged.At, judged.Reported = d, append(judged.Reported, o)
		}
		all = append(all, judged)
	}
	return all
}

// At returns a diagnostic that has only the place and the name of a workload.
func (v Verified) At(w verify.Workload) diag.Diagnostic {
	d := diag.Diagnostic{Object: workload.ObjectName(w.Kind, w.Namespace, w.Name)}
	if w.Index < 0 || w.Index >= len(v.Input.Objects) {
		return d
	}
	written, _, _ := workload.Of(v.Input.Objects[w.Index])
	d.Path = string(written.Kind.Constraints())
	if written.Meta.GetNamespace() == "" {
		d.Object = workload.ObjectName(w.Kind, "", w.Name)
	}
	return v.Input.Place(w.Index, d)
}
