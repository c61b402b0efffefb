package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/topospread/topospread/internal/audit"
	"github.com/topospread/topospread/internal/files"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/lint"
)

// A linter is one run of lint.
type linter struct {
	*app
	options          lint.Options
	nodes, defaults  string
	disabled         []string
	notes, fix, diff bool
	format, failOn   *string
	auditor          *audit.Auditor
}

func (a *app) lintCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lint PATH...",
		Short: "Find constraints that are invalid or do not do what was meant",
		Long: `Check the constraints in manifests, Helm values, custom resources, patches,
scheduler configurations and Terraform files.

An error is refused by Kubernetes. A warning is accepted, but very likely not
what was meant. A note is advice. To skip rules for one object, list them in
its annotation ` + lint.IgnoreAnnotation + `.`,
		Example: `  topospread lint manifests/
  helm template ./chart | topospread lint --fail-on warning
  kubectl get nodes -o json | topospread lint --nodes - manifests/
  topospread lint --fix --diff manifests/
  topospread lint --explain selector-empty`,
	}
	l := &linter{app: a}
	l.format = outputFlag(cmd, "text", "json", "sarif", "github")
	l.failOn = choiceFlag(cmd, "fail-on", "", "the least severity that makes the exit code 1", "error", "warning", "note", "never")
	flags := cmd.Flags()
	flags.StringVar(&l.nodes, "nodes", "", "check against the nodes in `FILE`, the output of kubectl get nodes -o yaml or json")
	a.skipOthersFlag(cmd)
	defaultsFlag(cmd, &l.defaults)
	kubeVersionFlag(cmd, &l.options.KubeVersion)
	flags.StringSliceVar(&l.options.RequireKeys, "require-key", nil, "demand that replicated workloads spread over `KEY`; repeatable")
	flags.StringSliceVar(&l.disabled, "disable", nil, "skip `RULE`; repeatable")
	flags.BoolVar(&l.notes, "notes", false, "show notes too, and with --fix repair them too")
	flags.BoolVar(&l.fix, "fix", false, "make the unambiguous repairs in place, and report what is left")
	flags.BoolVar(&l.diff, "diff", false, "print the repairs as a diff instead, and exit with 1 if there are any")
	explain := flags.String("explain", "", "describe `RULE`, or all of them given \"all\"")
	completeWith(cmd, "disable", ruleIDs())
	completeWith(cmd, "explain", ruleIDs())
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if *explain != "" {
			return a.explainRule(*explain)
		}
		return l.run(args)
	}
	return cmd
}

func defaultsFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "defaults", "", "the cluster's KubeSchedulerConfiguration, in `FILE` or nested in it")
}

func kubeVersionFlag(cmd *cobra.Command, version *string) {
	cmd.Flags().StringVar(version, "kube-version", "", "the cluster's `VERSION`, such as 1.33 (default: the newest)")
}

func (l *linter) run(paths []string) error {
	inputs, err := l.inputs(paths, manifestAndTerraformExtensions...)
	if err != nil {
		return err
	}
	if err := l.prepare(); err != nil {
		return err
	}
	if l.fix || l.diff {
		if err := l.repair(inputs); err != nil || l.diff {
			return err
		}
	}
	findings, readErr := l.check(inputs)
	if err := errors.Join(readErr, l.print(findings)); err != nil {
		return err
	}
	failing := []diag.Severity{diag.Error, diag.Warning, diag.Note}
	failing = failing[:slices.Index(failing, diag.Severity(*l.failOn))+1]
	if slices.ContainsFunc(findings, func(d diag.Diagnostic) bool { return slices.Contains(failing, d.Severity) }) {
		return errFault
	}
	return nil
}

func (l *linter) prepare() (err error) {
	for _, id := range l.disabled {
		if !slices.Contains(ruleIDs(), id) {
			return errors.New("--disable: " + noSuchRule(id))
		}
	}
	l.options.Rules = slices.DeleteFunc(lint.Rules(), func(r lint.Rule) bool { return slices.Contains(l.disabled, r.ID) })
	l.notes = l.notes || *l.failOn == string(diag.Note)
	if l.nodes != "" {
		if l.options.Nodes, _, err = l.loadCluster(l.nodes); err != nil {
			return err
		}
	}
	if l.defaults != "" {
		if l.options.Defaults, err = l.loadDefaults(l.defaults); err != nil {
			return err
		}
	}
	if l.auditor, err = audit.New(l.options); err != nil {
		return fmt.Errorf("--kube-version: %w", err)
	}
	return nil
}

func (l *linter) check(inputs []files.Input) (diag.List, error) {
	var reports []*audit.Report
	manifests, terraformFiles := splitTerraform(inputs)
	findings, err := scan[*audit.Report]{
		work: func(in files.Input, doc *manifest.Document) (*audit.Report, bool) {
			r := l.auditor.Document(in.Name, doc)
			return r, r.Concerned
		},
		file: func(_ files.Input, results []*audit.Report) error {
			reports = append(reports, results...)
			return nil
		},
	}.run(l.app, manifests)
	sites, unread, terraformErr := l.readTerraform(terraformFiles)
	reports = append(reports, l.auditor.Sites(sites))
	findings = append(findings, unread...)

	findings = append(l.auditor.Conclude(reports), findings...)
	sortByFile(inputs, findings)
	return findings, errors.Join(err, terraformErr)
}

func (l *linter) shows(d diag.Diagnostic) bool { return l.notes || d.Severity != diag.Note }

func (l *linter) print(findings diag.List) error {
	shown := slices.DeleteFunc(slices.Clone(findings), func(d diag.Diagnostic) bool { return !l.shows(d) })
	switch *l.format {
	case "json":
		return report.JSON(l.stdout, findings)
	case "sarif":
		return report.SARIF(l.stdout, shown, version())
	case "github":
		return report.GitHub(l.stdout, shown)
	}
	text := l.text(l.stdout)
	text.WithRule = true
	if len(findings) > 0 {
		defer l.say(tally(findings, l.notes))
	}
	return text.Write(l.stdout, shown)
}

func tally(findings diag.List, notesShown bool) string {
	counts := map[diag.Severity]int{}
	for _, d := range findings {
		counts[d.Severity]++
	}
	line := phrase.Count(counts[diag.Error], "error") + ", " + phrase.Count(counts[diag.Warning], "warning") + ", " + phrase.Count(counts[diag.Note], "note")
	if counts[diag.Note] > 0 && !notesShown {
		line += " (see them with --notes)"
	}
	return line
}

func (l *linter) repair(inputs []files.Input) error {
	manifests, _ := splitTerraform(inputs)
	l.quiet = !l.diff // the check that follows counts the skipped files
	to := destination{write: !l.diff, diff: l.diff}
	out, err := rewrite(l.app, manifests, to, func(in files.Input, doc *manifest.Document) *plan[diag.Diagnostic] {
		text, fixed, refused := l.auditor.Repair(in.Name, doc, l.shows)
		if len(fixed)+len(refused) == 0 {
			return nil
		}
		p := &plan[diag.Diagnostic]{remarks: fixed, diagnostics: refused}
		for _, edit := range udiff.Lines(string(doc.Text), string(text)) {
			p.splices = append(p.splices, manifest.Splice{Start: edit.Start, End: edit.End, Text: edit.New})
		}
		return p
	})
	if l.quiet = false; out.diagnostics.Err() != nil {
		defer l.say("nothing was fixed, because a file cannot be read")
	}
	if err := l.conclude(inputs, out.diagnostics, err); err != nil {
		return err
	}
	l.sayf("%s %s in %s", to.verb("fix", "fixed"), phrase.Count(len(out.remarks), "finding"), phrase.Count(out.files, "file"))
	return to.verdict(out.files)
}
