package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/topospread/topospread/internal/audit"
	"github.com/topospread/topospread/internal/config"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/verify"
)

type verifyOptions struct {
	input    inputOptions
	findings findingOptions
	facts    config.Facts
	live     liveOptions
	demands  verify.Options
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
	o.input.addFlags(cmd)
	o.input.addSkipFlag(cmd)
	o.input.addBuildFlags(cmd)
	o.findings.addFlags(cmd)
	nodesFlag(cmd, &o.facts, "the nodes, and any running pods,")
	zonesFlag(cmd, &o.facts)
	defaultsFlag(cmd, &o.facts.Defaults)
	a.optionalLiveFlags(cmd, &o.live)
	flags := cmd.Flags()
	flags.IntVar(&o.demands.Depth, "depth", 1, "let up to `N` everyday events come in a row")
	flags.StringVar(&o.demands.MinAvailable, "min-available", "1", "the ready pods that must survive a loss: `N`, P% or majority")
	flags.StringVar(&o.demands.DomainKey, "domain-key", spread.Zone, "the node label `KEY` that stands for a zone")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if o.demands.Depth < 0 || o.demands.Depth > verify.MaxDepth {
			return fmt.Errorf("--depth: %d makes no sense; give one from 0 to %d", o.demands.Depth, verify.MaxDepth)
		}
		o.demands.Depth = cmp.Or(o.demands.Depth, verify.NoEvents)
		parts, err := a.partitionOrLive(&o.input, &o.facts, &o.live, paths, o.findings.baseline, o.findings.writeBaseline)
		if err == nil {
			err = o.findings.complete(cmd, o.input.project)
		}
		if err != nil {
			return err
		}
		return a.verify(&o, parts, replayInput(cmd, paths))
	}
	return cmd
}

// replayInput returns the arguments that give simulate the same input and cluster.
func replayInput(cmd *cobra.Command, paths []string) []string {
	args := slices.Clone(paths)
	shared := strings.Fields("config exclude build values set nodes zones node-label node-size defaults live context kubeconfig namespace")
	cmd.Flags().Visit(func(f *pflag.Flag) {
		values := []string{f.Value.String()}
		if list, isList := f.Value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}
		if f.Name == "zones" {
			values = []string{strings.Join(values, ",")}
		}
		for _, value := range values {
			if slices.Contains(shared, f.Name) {
				args = append(args, strings.TrimSuffix("--"+f.Name+"="+value, "=true"))
			}
		}
	})
	return args
}

func (a *app) verify(o *verifyOptions, parts []config.Part, input []string) error {
	for _, id := range o.findings.disable {
		o.demands.Disable = append(o.demands.Disable, verify.Check(id))
	}
	all := verify.Result{Workloads: []verify.Workload{}}
	found := make([]diag.List, len(parts))
	for i, part := range parts {
		verified, err := a.verifyPart(o, part, input)
		if err != nil {
			return err
		}
		found[i], all.Workloads, all.Zones = verified.Placed, append(all.Workloads, verified.Workloads...), append(all.Zones, verified.Zones...)
	}
	defer a.giveAccount(&o.input, "verified")
	findings := config.Merge(parts, found)
	if findings.Err() == nil {
		findings = append(findings, a.nothingChecked(&o.input, len(all.Workloads), "workload")...)
	}
	findings, err := a.sift(&o.findings, findings)
	switch {
	case err != nil:
	case o.findings.format == "json":
		err = report.VerdictsJSON(a.stdout, all, findings, a.account())
	case o.findings.format == "text":
		result, places := audit.Only(all, findings)
		a.stdout.Print(a.text(a.stdout).Verdicts(result, places, o.findings.notes))
		others := slices.DeleteFunc(slices.Clone(findings), func(d diag.Diagnostic) bool { return slices.Contains(verify.Checks(), verify.Check(d.Rule)) })
		err = a.text(a.stdout).Write(a.stdout, others)
		a.say(report.Tally(findings, o.findings.notes))
	default:
		err = a.printFindings(&o.findings, findings)
	}
	return failIf(report.Fails(findings, o.findings.failOn), err)
}

func (a *app) verifyPart(o *verifyOptions, part config.Part, input []string) (audit.Verified, error) {
	c, related, err := o.facts.Or(part.Facts).Cluster(a.reader)
	if err != nil {
		return audit.Verified{}, err
	}
	read, err := a.reader.ReadObjects(part.Inputs)
	if err != nil {
		return audit.Verified{}, err
	}
	if part.Name != "" {
		input = append(slices.Clip(input), "--cluster="+part.Name)
	}
	progress := report.NewProgress(a.rawStderr, a.stderr.IsTerminal, "verifying")
	defer progress.Finish()
	o.demands.Progress = progress.Show
	return audit.Verify(c, read, related, o.demands, input)
}
