package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/topospread/topospread/internal/audit"
	"github.com/topospread/topospread/internal/config"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

type verifyOptions struct {
	searchOptions
	findings findingOptions
}

func (a *app) verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify PATH...",
		Short: "Find the workloads that would not survive a rollout, a drain or a lost zone",
		Long: `Search every order of everyday events and ties, and check that each workload
schedules, rolls out, drains, survives the loss of a node and of a zone, and
recovers. Without nodes, each workload gets a made-up cluster of three zones.`,
		Example: `  topospread verify .
  topospread verify --build --min-available majority .
  topospread verify --nodes nodes.yaml --depth 2 manifests/
  topospread verify --live --context prod`,
	}
	var o verifyOptions
	a.searchFlags(cmd, &o.searchOptions)
	o.findings.addFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		parts, err := a.searchParts(&o.searchOptions, paths, o.findings.baseline, o.findings.writeBaseline)
		if err != nil {
			return err
		}
		if err := o.findings.complete(cmd, o.input.project); err != nil {
			return err
		}
		return a.verify(&o, parts, replayInput(cmd, paths))
	}
	return cmd
}

// replayInput returns the arguments that give simulate the same input and cluster.
func replayInput(cmd *cobra.Command, paths []string) []string {
	args := slices.Clone(paths)
	shared := []string{
		"config", "exclude", "build", "values", "set",
		"nodes", "zones", "node-label", "node-size", "defaults",
		"live", "context", "kubeconfig", "namespace",
	}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if !slices.Contains(shared, f.Name) {
			return
		}
		values := []string{f.Value.String()}
		if list, isList := f.Value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}
		if f.Name == "zones" {
			values = []string{strings.Join(values, ",")}
		}
		for _, value := range values {
			args = append(args, strings.TrimSuffix("--"+f.Name+"="+value, "=true"))
		}
	})
	return args
}

func (a *app) verify(o *verifyOptions, parts []config.Part, input []string) error {
	o.demands.Disable = checksAmong(o.findings.disable)
	all := verify.Result{Workloads: []verify.Workload{}}
	found := make([]diag.List, len(parts))
	for i, part := range parts {
		args := input
		if part.Name != "" {
			args = append(slices.Clip(input), "--cluster="+part.Name)
		}
		err := a.search(&o.searchOptions, part, "verifying", func(in audit.Input) error {
			verified, err := audit.Verify(in, args)
			found[i] = verified.Placed
			all.Workloads = append(all.Workloads, verified.Workloads...)
			all.Zones = append(all.Zones, verified.Zones...)
			return err
		})
		if err != nil {
			return err
		}
	}
	defer a.giveAccount(&o.input, "verified")
	findings := config.Merge(parts, found)
	if findings.Err() == nil {
		findings = append(findings, a.nothingChecked(&o.input, len(all.Workloads), "workload")...)
	}
	findings, err := a.filterFindings(&o.findings, findings)
	switch {
	case err != nil:
	case o.findings.format == "json":
		err = report.VerdictsJSON(a.stdout, all, findings, a.account())
	case o.findings.format == "text":
		result, places := audit.Only(all, findings)
		text := a.text(a.stdout)
		text.Command = a.name
		a.stdout.Print(text.Verdicts(result, places, o.findings.notes))
		others := slices.DeleteFunc(slices.Clone(findings), isFailedCheck)
		err = a.text(a.stdout).Write(a.stdout, others)
		a.say(report.Tally(findings, o.findings.notes))
	default:
		err = a.printFindings(&o.findings, findings)
	}
	return failIf(report.Fails(findings, o.findings.failOn), err)
}

func isFailedCheck(d diag.Diagnostic) bool {
	return slices.Contains(verify.Checks(), verify.Check(d.Rule))
}
