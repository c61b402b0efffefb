package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/decode"
	"github.com/topospread/topospread/internal/fieldpath"
	"github.com/topospread/topospread/internal/files"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/internal/rule"
	"github.com/topospread/topospread/internal/validation"
	"github.com/topospread/topospread/internal/workload"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
)

const (
	modeReplace  = "replace"
	modeMerge    = "merge"
	modeIfAbsent = "if-absent"
)

var applyModes = []string{modeReplace, modeMerge, modeIfAbsent}

func (a *app) applyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply -p PARAMS PATH...",
		Short: "Put constraints into manifests, changing no other byte",
		Long: `Put the constraints of a parameter file into the workloads of manifests, in each
file's own style. An omitted selector becomes the workload's own. DaemonSets are
passed over unless --kind names them. If any input has a fault, nothing is written.

Given a ResourceList on stdin, act as a KRM function, and take the parameters
from its functionConfig.`,
		Example: `  topospread apply -p params.yaml --diff manifests/
  topospread apply -p params.yaml -w --mode if-absent -l tier=frontend manifests/
  topospread apply -p params.yaml -w --path controller.topologySpreadConstraints values.yaml
  helm template ./chart | topospread apply -p params.yaml`,
	}
	var job applier
	var to destination
	params := paramsFlag(cmd)
	mode := choiceFlag(cmd, "mode", "", "what to do where a list exists", applyModes...)
	job.addFileFlags(cmd)
	to.addFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		job.mode = *mode
		inputs, err := a.inputs(args, manifestExtensions...)
		if err != nil {
			return err
		}
		var b spread.Builder
		if *params != "" {
			b, err = a.loadParameters(*params)
		} else {
			b, err = a.configureAsFunction(&job, inputs)
		}
		if err != nil {
			return err
		}
		if job.constraints, err = b.Unresolved(); err != nil {
			return err
		}
		if err := job.parse(); err != nil {
			return err
		}
		out, err := rewrite(a, inputs, to, job.plan)
		if err := a.conclude(inputs, out.diagnostics, err); err != nil {
			return err
		}
		return a.summarize(&job, to, out)
	}
	return cmd
}

func paramsFlag(cmd *cobra.Command) *string {
	return cmd.Flags().StringP("params", "p", "", "the parameter file `PARAMS`")
}

// An applier plans the edits of apply.
type applier struct {
	selection
	mode        string
	constraints []corev1.TopologySpreadConstraint
}

// An effect is what apply did with a target, in the words of the summary.
type effect string

const (
	changed       effect = "changed"
	upToDate      effect = "already up to date"
	hasOwn        effect = "left with their own constraints"
	isDaemonSet   effect = "passed over as DaemonSets (use --kind DaemonSet)"
	isPartialOnly effect = "passed over as patches, without a pod spec or selector"
)

type applied struct {
	effect effect
	name   string // of a changed target
}

func (j *applier) plan(in files.Input, doc *manifest.Document) *plan[applied] {
	targets := j.targets(in, doc)
	if len(targets) == 0 {
		return nil
	}
	p := &plan[applied]{}
	for _, t := range targets {
		list, outcome, diagnostics := j.listFor(t, in.Walked)
		p.diagnostics = append(p.diagnostics, diagnostics...)
		remark := applied{effect: outcome}
		if outcome == changed {
			p.edits = append(p.edits, manifest.Edit{Path: t.Path.Join(t.list), Value: list})
			remark.name = in.Name + ": " + t.String()
		}
		p.remarks = append(p.remarks, remark)
	}
	return p
}

// listFor returns the list that t should have, which is nil if it should have none.
func (j *applier) listFor(t target, walked bool) (*manifest.Node, effect, diag.List) {
	existing := t.Node.At(t.list)
	hasEntries := len(existing.Elements())+len(existing.Entries()) > 0
	switch {
	case t.kind == workload.DaemonSet && !j.namesKind(t.Kind):
		return nil, isDaemonSet, nil
	case t.kind != nil && !t.Node.At(t.kind.PodSpec()).Is(manifest.Map):
		return nil, isPartialOnly, nil
	case t.kind == nil && !existing.IsUnset() && !existing.Is(manifest.List) && !strings.Contains(strings.ToLower(string(t.list)), "spread"):
		return nil, "", invalid(t.Site, t.list, decode.Fault{AtKey: true, Message: fmt.Sprintf(
			"%s is here, which --path would overwrite; name the list itself, as in %s", existing.Describe(), t.list.Child(workload.ConstraintsField))})
	case t.kind == nil && existing == nil && j.misspeltKey(t) != "":
		return nil, "", invalid(t.Site, t.list, decode.Fault{AtKey: true, Message: "--path would add this key beside one much like it; did you mean " + j.misspeltKey(t) + "?"})
	case j.mode == modeIfAbsent && (hasEntries || existing.Scalar() != ""):
		return nil, hasOwn, nil
	case j.mode == modeMerge && !existing.Is(manifest.List) && (hasEntries || existing.Scalar() != ""):
		return nil, "", invalid(t.Site, t.list, decode.Fault{Message: decode.Mismatch(existing, manifest.List)})
	}
	constraints, diagnostics := j.resolve(t)
	if diagnostics.Err() != nil {
		if walked && t.kind != nil && t.kind.Group == "apps" && t.Node.At(t.kind.Selector) == nil && t.Node.At(t.kind.PodLabels()) == nil {
			return nil, isPartialOnly, nil
		}
		return nil, "", diagnostics
	}
	list := manifest.NewList()
	if len(constraints) > 0 {
		list, _ = manifest.FromValue(constraints) // API types always encode
	}
	if j.mode == modeMerge {
		list = manifest.NewList(workload.Upsert(existing.Elements(), list.Items, func(entry *manifest.Node) [2]string {
			return [2]string{entry.Get("topologyKey").Scalar(), entry.Get("whenUnsatisfiable").Scalar()}
		})...)
	}
	switch {
	case manifest.Equal(existing, list), len(list.Items) == 0 && !hasEntries:
		return nil, upToDate, nil
	case len(list.Items) == 0 && t.kind != nil:
		return nil, changed, nil
	}
	return list, changed, append(diagnostics, j.ignoredKeys(t)...)
}

// misspeltKey returns the key that the last one of --path is a near miss of, or "".
func (j *applier) misspeltKey(t target) string {
	var keys []string
	for _, f := range t.Node.At(fieldpath.Of(j.steps[:len(j.steps)-1])).Entries() {
		keys = append(keys, f.Key.Text)
	}
	near, _ := phrase.Nearest(j.steps[len(j.steps)-1].Key, keys)
	return near
}

// ignoredKeys warns when parameters made for Deployments go to another kind.
func (j *applier) ignoredKeys(t target) diag.List {
	hasHash := func(c corev1.TopologySpreadConstraint) bool {
		return slices.Contains(c.MatchLabelKeys, spread.PodTemplateHash)
	}
	never := []*workload.Kind{workload.StatefulSet, workload.DaemonSet, workload.Job, workload.CronJob, workload.ReplicationController}
	if !slices.Contains(never, t.kind) || !slices.ContainsFunc(j.constraints, hasHash) {
		return nil
	}
	return diag.List{t.Diagnostic(diag.Warning, rule.LabelKeyAbsent, t.list, true,
		"the pods of a "+t.Kind+" never get "+spread.PodTemplateHash+", so that key of matchLabelKeys is ignored here; give each --kind its own parameters")}
}

// resolve gives the constraints without a selector the target's own.
func (j *applier) resolve(t target) ([]corev1.TopologySpreadConstraint, diag.List) {
	if !slices.ContainsFunc(j.constraints, func(c corev1.TopologySpreadConstraint) bool { return c.LabelSelector == nil }) {
		return j.constraints, nil
	}
	if t.kind == nil {
		return j.constraints, diag.List{t.Diagnostic(diag.Warning, rule.SelectorMissing, t.list, true,
			"no workload is at hand to take a selector from, so it is left out; check that the chart or operator fills it in, or write one in the parameters")}
	}
	selector, diagnostics := t.ownSelector()
	if diagnostics != nil {
		return nil, diagnostics
	}
	constraints := slices.Clone(j.constraints)
	for i, c := range constraints {
		if c.LabelSelector != nil {
			continue
		}
		constraints[i].LabelSelector = selector
		// A placeholder is copied as it is, so only the keys can be judged.
		for _, fault := range validation.Parameters.CheckKeys(c.MatchLabelKeys, selector) {
			return nil, invalid(t.Site, t.list, decode.Fault{AtKey: true, Message: fmt.Sprintf("with the workload's selector, constraints[%d].matchLabelKeys: %s", i, fault.Message)})
		}
	}
	return constraints, nil
}

func (t target) ownSelector() (*metav1.LabelSelector, diag.List) {
	pods, faults := decode.Pods(t.Object, t.kind)
	source := t.kind.Selector
	if workload.IsEmpty(pods.Selector) {
		source = ""
	}
	// A fault in what is not copied is for lint to report.
	faults = slices.DeleteFunc(faults, func(f decode.Fault) bool { return !f.Path.Within(source) })
	selector := pods.OwnSelector()
	if selector == nil && len(faults) == 0 {
		faults = []decode.Fault{{Path: t.kind.PodLabels(), AtKey: true, Message: "the pods have no labels to select them by; label them, write a labelSelector in the parameters, or choose other workloads with --kind or -l"}}
	}
	return selector, invalid(t.Site, "", faults...)
}

func (a *app) summarize(job *applier, to destination, out rewritten[applied]) error {
	const mostNames = 20
	verb := to.verb("change", string(changed))
	counts := map[effect]int{}
	for _, remark := range out.remarks {
		if counts[remark.effect]++; remark.effect == changed && counts[changed] <= mostNames {
			a.say(verb + " " + remark.name)
		}
	}
	noun := "workload"
	if job.path != "" {
		noun = "list"
	}
	if len(out.remarks) == 0 {
		a.say(job.nothingMatched(noun))
		return nil
	}
	summary := []string{fmt.Sprintf("%s %s in %s", verb, phrase.Count(counts[changed], noun), phrase.Count(out.files, "file"))}
	for _, other := range []effect{upToDate, hasOwn, isDaemonSet, isPartialOnly} {
		if counts[other] > 0 {
			summary = append(summary, fmt.Sprint(counts[other], " ", other))
		}
	}
	a.say(strings.Join(summary, "; "))
	return to.verdict(out.files)
}
