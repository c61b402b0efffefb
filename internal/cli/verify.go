package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source/audit"
	"github.com/topospread/topospread/internal/source/base"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/source/judge"
	"github.com/topospread/topospread/spread/verify"
)

type verifyOptions struct {
	searchOptions
	findings findingOptions
	base     string
}

func (a *app) verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify PATH...",
		Short: "Find the workloads that would not stay up through a rollout, an upgrade or a lost zone",
		Long: `Check that each workload schedules, rolls out and drains, that enough of its
pods stay ready through a rollout, a node upgrade and the loss of a node or a
zone, and that it recovers: after any everyday events, in any order. Without
nodes, each workload gets a made-up cluster of three zones.`,
		Example: `  topospread verify .
  topospread verify --build --min-available majority .
  topospread verify --build --base origin/main -o markdown .
  topospread verify --nodes nodes.yaml manifests/
  topospread verify --live --context prod`,
	}
	var o verifyOptions
	a.searchFlags(cmd, &o.searchOptions)
	o.findings.addFlags(cmd, "markdown")
	cmd.Flags().StringVar(&o.base, "base", "", "report only what differs from the git revision or the folder `REF`")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		parts, err := a.searchParts(cmd, &o.searchOptions, paths, o.findings.baseline, o.findings.writeBaseline)
		if err != nil {
			return err
		}
		if err := o.findings.complete(cmd, &o.input); err != nil {
			return err
		}
		return a.verify(&o, parts, paths, replayFlags(cmd))
	}
	return cmd
}

func (a *app) verify(o *verifyOptions, parts []config.Part, paths, flags []string) error {
	o.demands.Disable = checksAmong(o.findings.disable)
	o.demands.Cache = &verify.Cache{}
	ctx := context.Background()
	var then *base.Revision
	if o.base != "" {
		var stop context.CancelFunc
		ctx, stop = interruptible(ctx)
		defer stop()
		var err error
		then, err = openBase(ctx, o, paths)
		if err != nil {
			return err
		}
		defer then.Close()
	}
	inputs, unread, err := a.readDemanding(&o.searchOptions, parts)
	if err != nil || unread != nil && o.findings.writeBaseline != "" {
		return cmp.Or(err, unread) // a baseline of a part of the input would lose the rest
	}
	r := report.Run{Base: o.base}
	err = a.search(inputs, "verifying", func(in judge.Input) error {
		verified, err := judge.Verify(ctx, in, paths, flags)
		r.Scopes, r.Found = append(r.Scopes, verified),
			append(r.Found, config.Found{Scope: in.Scope, Findings: verified.Placed})
		return err
	})
	if err != nil {
		return err
	}
	a.reader.Account.Workloads = r.Workloads() // not each of a dump's pods
	defer a.giveAccount(&o.input, "verified")
	isWhole := unread == nil && config.Merge(r.Found).Err() == nil
	if then != nil {
		comparison, err := a.compare(ctx, o, then, paths, r.Scopes)
		if err != nil {
			return fmt.Errorf("--base: %w", err)
		}
		r.Against(comparison)
	}
	if isWhole {
		r.Found[0].Findings = append(r.Found[0].Findings, a.nothingChecked(&o.input, r.Workloads(), "workload")...)
	}
	r.Findings, err = a.filterFindings(&o.findings, r.Found, audit.IsVerifyRule)
	if err == nil {
		r.Account = a.account()
		err = a.printVerdicts(ctx, o, r)
	}
	return failIf(r.Fails(o.findings.failOn), unread, err)
}

func (a *app) printVerdicts(ctx context.Context, o *verifyOptions, r report.Run) error {
	text := a.text(a.stdout)
	text.Command, text.WithNotes, text.Verbose = a.name, o.findings.notes, o.input.verbose
	switch o.findings.format {
	case "json":
		return r.WriteJSON(a.stdout)
	case "markdown":
		cures, err := curesFor(ctx, r)
		a.stdout.Print(text.VerdictsInMarkdown(r, cures))
		return err
	case "text":
		a.stdout.Print(text.Verdicts(r))
		a.say(r.Tally(o.findings.notes))
		return text.Write(a.stdout, r.Faults(o.findings.notes))
	}
	return a.printFindings(&o.findings, r.Annotations())
}

// curesFor returns the suggestions for the scopes that have something to report.
func curesFor(ctx context.Context, r report.Run) (cures []judge.Suggestion, err error) {
	for i, v := range r.Scopes {
		if len(r.Found[i].Findings) == 0 {
			continue
		}
		in := *v.Input
		in.Options.Budgets, in.Options.Progress = true, nil
		suggestions, _, err := judge.Suggest(ctx, in) // the faults are among the findings
		if err != nil {
			return nil, err
		}
		cures = append(cures, suggestions...)
	}
	return cures, nil
}
