package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/internal/edit"
	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/policy"
	"github.com/topospread/topospread/spread/terraform"
)

func (a *app) exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export SYSTEM (-p PARAMS | --preset NAME)",
		Short: "Write the same constraints for another system",
		Example: `  topospread export kyverno-cel --preset prefer-zones | kubectl apply -f -
  topospread export scheduler -p params.yaml`,
		Args: noSuchCommand,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("name the system: kyverno, kyverno-cel, admission, scheduler or terraform")
		},
	}
	cmd.AddCommand(
		a.policyExporter("kyverno", "A ClusterPolicy for Kyverno 1.10 or later (deprecated from 1.19)", policy.Kyverno),
		a.policyExporter("kyverno-cel", "A MutatingPolicy for Kyverno 1.17 or later", policy.KyvernoCEL),
		a.policyExporter("admission", "A MutatingAdmissionPolicy and its binding", a.admission),
		a.schedulerExporter(),
		a.terraformExporter(),
	)
	return cmd
}

func (a *app) exporter(system, what string, export func(spread.Builder) ([]byte, diag.List, error)) *cobra.Command {
	cmd := &cobra.Command{
		Use:     system + " (-p PARAMS | --preset NAME)",
		Short:   what,
		Example: "  topospread export " + system + " -p params.yaml",
		Args:    atMostArgs(0),
	}
	var list listOptions
	list.addFlags(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		b, place, err := a.loadList(list)
		if err != nil {
			return err
		}
		out, remarks, err := export(b)
		var faults diag.List
		errors.As(err, &faults)
		place(remarks)
		place(faults)
		a.stdout.Print(string(out))
		return a.complain(remarks, err)
	}
	return cmd
}

func (a *app) schedulerExporter() *cobra.Command {
	const what = "A KubeSchedulerConfiguration with the constraints as its defaults"
	var opts policy.SchedulerOptions
	cmd := a.exporter("scheduler", what, func(b spread.Builder) ([]byte, diag.List, error) {
		return policy.Scheduler(b, opts)
	})
	cmd.Flags().StringVar(&opts.SchedulerName, "scheduler-name", "", "the profile's `NAME` (default default-scheduler)")
	return cmd
}

func (a *app) terraformExporter() *cobra.Command {
	const what = "Blocks for the hashicorp/kubernetes provider"
	var kind string
	cmd := a.exporter("terraform", what, func(b spread.Builder) ([]byte, diag.List, error) {
		if kind == workload.Deployment.Name {
			return terraform.Blocks(b)
		}
		fitted := b.ForKind(kind)
		if len(fitted.Constraints()) < len(b.Constraints()) {
			return nil, nil, errors.New("--kind: a preset has no constraints for a " + kind)
		}
		return terraform.Blocks(fitted)
	})
	choiceFlag(cmd, &kind, "kind", "", "the kind of workload to fit a preset to", workload.KindNames()...)
	return cmd
}

type policyGenerator func(spread.Builder, policy.Options) ([]byte, error)

func (a *app) policyExporter(system, what string, export policyGenerator) *cobra.Command {
	var opts policy.Options
	var chosen source.Selection
	var mode string
	cmd := a.exporter(system, what, func(b spread.Builder) (out []byte, _ diag.List, err error) {
		if err := chosen.Parse(); err != nil {
			return nil, nil, err
		}
		opts.Selector, err = chosen.LabelSelector()
		if err != nil {
			return nil, nil, err
		}
		opts.Kinds = chosen.Kinds
		opts.Namespaces = chosen.Namespaces
		opts.Mode = policy.Mode(mode)
		out, err = export(b, opts)
		return out, nil, err
	})
	cmd.Long = what + ` that gives workloads the constraints as they are admitted.
An omitted selector becomes each workload's own. Without --kind, it acts on
Deployments, StatefulSets, Jobs and CronJobs.`
	choiceFlag(cmd, &mode, "mode", "", "what to do where a list exists", edit.IfAbsent, edit.Replace)
	selectionFlags(cmd, &chosen)
	kubeVersionFlag(cmd, &opts.KubeVersion)
	cmd.Flags().StringSliceVar(&opts.ExcludeNamespaces, "exclude-namespace", nil,
		"never act in this `NAMESPACE`; repeatable")
	cmd.Flags().BoolVar(&opts.IncludeKubeSystem, "include-kube-system", false, "act on the cluster's own workloads too")
	cmd.Flags().StringVar(&opts.Name, "name", "", "the policy's `NAME` (default topospread)")
	return cmd
}

func (a *app) admission(b spread.Builder, opts policy.Options) ([]byte, error) {
	out, err := policy.Admission(b, opts)
	if err != nil {
		return out, err
	}
	version, _ := validation.ParseVersion(opts.KubeVersion) // Admission has accepted it
	if api := version.AdmissionPolicyAPI(); !strings.HasSuffix(api, "/v1") {
		a.sayf("the API server of Kubernetes %s needs --feature-gates=MutatingAdmissionPolicy=true "+
			"and --runtime-config=%s=true", version, api)
	}
	return out, nil
}
