package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/decode"
	"github.com/topospread/topospread/internal/files"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/rule"
	"github.com/topospread/topospread/internal/validation"
	"github.com/topospread/topospread/internal/workload"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/sim"
)

// A simulator is one run of simulate.
type simulator struct {
	*app
	nodes, defaults string
	zones           []int
	steps           []string
	options         sim.Options
	format          *string
}

func (a *app) simulateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "simulate PATH... (--nodes FILE | --zones 3,1,1)",
		Short: "Show where pods will land, without a cluster",
		Long: `Deploy the workloads on a model of the scheduler, take the steps in order, and
show the worst of several runs. Exit with 1 if, at the end of any run, pods are
Pending or a hard constraint's skew is above its maximum.

Steps:
  scale=N, scale=NAME:N          set the replicas of all workloads, or of one
  rollout, rollout=NAME          roll out a new revision
  drain=NODE                     cordon a node and evict its pods
  outage=ZONE, outage=KEY=VALUE  make nodes unreachable
  add-node=ZONE                  add a node like the zone's first`,
		Example: `  topospread simulate deployment.yaml --zones 3,1,1 --step scale=9 --step scale=3
  kubectl get nodes,pods -A -o json | topospread simulate manifests/ --nodes - --step outage=eu-west-1a`,
	}
	s := &simulator{app: a, format: outputFlag(cmd, "text", "json")}
	flags := cmd.Flags()
	flags.StringVar(&s.nodes, "nodes", "", "the nodes, and any running pods, in `FILE`, the output of kubectl get -o yaml or json")
	flags.IntSliceVar(&s.zones, "zones", nil, "make up nodes: the `COUNTS` for zone-a, zone-b and so on, named a1, a2, b1")
	flags.StringArrayVar(&s.steps, "step", nil, "a `STEP` to take after deploying; repeatable")
	flags.IntVar(&s.options.Runs, "runs", 0, "the number `N` of runs (default: up to 100, fewer for large inputs)")
	flags.Uint64Var(&s.options.Seed, "seed", 1, "the `SEED` of the first run")
	defaultsFlag(cmd, &s.defaults)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if flags.Changed("runs") && s.options.Runs < 1 {
			return errors.New("--runs: ask for 1 or more")
		}
		return s.run(args)
	}
	return cmd
}

func (s *simulator) run(paths []string) error {
	steps := make([]sim.Step, len(s.steps))
	for i, text := range s.steps {
		var err error
		if steps[i], err = sim.ParseStep(text); err != nil {
			return fmt.Errorf("--step: %w", err)
		}
	}
	inputs, err := s.inputs(paths, manifestExtensions...)
	if err != nil {
		return err
	}
	cluster, err := s.cluster()
	if err != nil {
		return err
	}
	objects, err := s.readWorkloads(inputs)
	if err != nil {
		return err
	}
	var finish func()
	s.options.Progress, finish = s.progress()
	result, err := sim.Run(cluster, objects, steps, s.options)
	if finish(); err != nil {
		return s.complain(nil, err)
	}
	if len(result.Steps[0].Workloads) == 0 {
		return s.complain(nil, diag.List{{Rule: rule.Invalid, Severity: diag.Error, Message: "the input has no workload to deploy"}})
	}
	if *s.format == "json" {
		err = report.Indented(s.stdout, result)
	} else {
		s.describe(result)
	}
	if err == nil && !result.OK() {
		return errFault
	}
	return err
}

func (s *simulator) cluster() (cluster sim.Cluster, err error) {
	total := 0
	for _, size := range s.zones {
		total += min(size, sim.MaxNodes+1)
	}
	switch {
	case (s.nodes == "") == (s.zones == nil):
		return cluster, errors.New("describe the cluster with either --nodes FILE or --zones, such as --zones 3,1,1")
	case s.nodes != "":
		cluster.Nodes, cluster.Pods, err = s.loadCluster(s.nodes)
	case slices.Min(s.zones) < 0, total == 0:
		return cluster, errors.New("--zones: there are no nodes; give a count of 0 or more for each zone, such as 3,1,1")
	case total > sim.MaxNodes:
		return cluster, fmt.Errorf("--zones: that is more than the limit of %d nodes for a simulation", sim.MaxNodes)
	default:
		cluster.Nodes = sim.Zones(s.zones...)
	}
	if err == nil && s.defaults != "" {
		cluster.Defaults, err = s.loadDefaults(s.defaults)
	}
	return cluster, err
}

type decoded struct {
	objects []runtime.Object
	faults  diag.List
}

func (s *simulator) readWorkloads(inputs []files.Input) ([]runtime.Object, error) {
	var all decoded
	faults, err := scan[decoded]{
		work: func(in files.Input, doc *manifest.Document) (d decoded, _ bool) {
			for o := range manifest.Objects(doc.Root) {
				obj, faults := decodeObject(manifest.Site{File: in.Name, Object: o})
				d.objects, d.faults = append(d.objects, obj), append(d.faults, faults...)
			}
			return d, false
		},
		file: func(_ files.Input, results []decoded) error {
			for _, d := range results {
				all.objects, all.faults = append(all.objects, d.objects...), append(all.faults, d.faults...)
			}
			return nil
		},
	}.run(s.app, inputs)
	return all.objects, s.conclude(inputs, append(faults, all.faults...), err)
}

// decodeObject returns a workload or Service in full, and of any other object just the kind.
func decodeObject(site manifest.Site) (runtime.Object, diag.List) {
	kind := decode.WorkloadKind(site.Object)
	if service := (&corev1.Service{}); site.Kind == "Service" && site.APIVersion == "v1" && decode.Into(site.Node, service, "ports") == nil {
		return service, nil
	} else if kind == nil {
		return &unstructured.Unstructured{Object: map[string]any{"kind": site.Kind}}, nil
	}
	if kind.Group == "apps" && site.Node.At(kind.Selector) == nil && site.Node.At(kind.PodLabels()) == nil {
		return nil, invalid(site, "", decode.Fault{Message: "this is a patch, not a whole workload; simulate the output of kustomize build instead"})
	}
	list := decode.Constraints(site.Node.At(kind.Constraints()), decode.Kubernetes)
	obj, fault := decode.Workload(site.Object, kind, list)
	if fault != nil {
		return nil, invalid(site, "", *fault)
	}
	var faults diag.List
	if w, ok, _ := workload.Of(obj); ok {
		list.Constraints = w.Constraints()
		faults = invalid(site, kind.Constraints(), list.Faults(validation.Rules{PodHasLabel: w.PodsHave})...)
	}
	if kind != workload.Custom {
		faults = append(faults, invalid(site, "", decode.Strays(site.Object, kind)...)...)
	}
	return obj, faults
}

// progress shows how far a long run is: in place on a terminal, and otherwise as a line now and then.
func (a *app) progress() (show func(share float64), finish func()) {
	interval, end := 5*time.Second, "\n"
	if a.stderr.terminal {
		interval, end = time.Second/2, "\r"
	}
	next, shown := time.Now().Add(interval), false
	show = func(share float64) {
		if time.Now().After(next) {
			a.stderr.print(fmt.Sprintf("simulating: %3.0f%%%s", 100*share, end))
			_ = a.stderr.Flush() // progress is not worth failing for
			next, shown = time.Now().Add(interval), true
		}
	}
	return show, func() {
		if shown && a.stderr.terminal {
			a.stderr.print("                \r")
			_ = a.stderr.Flush()
		}
	}
}

func (s *simulator) describe(result sim.Result) {
	text, previous := s.text(s.stdout), ""
	for _, snapshot := range result.Steps {
		picture := text.Picture(snapshot)
		if picture == previous {
			s.stdout.print(phrase.Printable(snapshot.Step) + ": no change\n\n")
		} else {
			s.stdout.print(phrase.Printable(snapshot.Step) + "\n" + picture + "\n")
		}
		previous = picture
	}
	for _, note := range result.NotModeled {
		s.stdout.print(phrase.Wrap("Not modeled: ", phrase.Printable(note), 100))
	}
	if result.Runs > 1 {
		s.stdout.print(fmt.Sprintf("Shown: the worst of %d runs; %d ended like it. Repeat it with --seed %d --runs 1.\n", result.Runs, result.WorstRuns, result.Seed))
	}
	switch {
	case result.OK() && len(result.NotModeled) > 0:
		s.stdout.print("OK as far as it is modeled: in the end every pod runs and every hard constraint holds.\n")
	case result.OK():
		s.stdout.print("OK: in the end every pod runs and every hard constraint holds.\n")
	default:
		s.stdout.print(fmt.Sprintf("FAIL: %d of %s ended with Pending pods or a hard constraint exceeded.\n", result.FailedRuns, phrase.Count(result.Runs, "run")))
	}
}
