package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/cue"
	"github.com/topospread/topospread/internal/manifest/ignore"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/source/audit"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
)

// inputOptions are those of every command that reads PATHs.
type inputOptions struct {
	config     string
	exclude    []string
	verbose    bool
	skipOthers bool
	buildOptions

	project  config.Project
	request  config.Request
	excluded ignore.Patterns
}

func (o *inputOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.config, "config", "", "the project `FILE` (default: "+config.FileName+", here or above)")
	flags.StringArrayVar(&o.exclude, "exclude", nil,
		"leave out the files that match `PATTERN`, written as in .gitignore; repeatable")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "list all that is passed over")
}

func (o *inputOptions) addSkipFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.skipOthers, "skip-other-files", false,
		"skip a named file that holds something else, as in a folder; for hooks that pass every changed file")
}

func (o *inputOptions) loadProject(paths ...string) (err error) {
	if name := cmp.Or(o.config, config.Find(paths)); name != "" {
		o.project, err = config.Load(name, audit.RuleIDs())
	}
	return err
}

// find loads the project file, and lists the inputs. own names files that the command reads for other reasons.
func (a *app) find(o *inputOptions, paths, extensions []string, own ...string) (inputs []source.Input, err error) {
	if err := o.loadProject(paths...); err != nil {
		return nil, err
	}
	exclude, err := ignore.ParseExcludes(o.exclude, paths)
	if err != nil {
		return nil, fmt.Errorf("--exclude: %w", err)
	}
	q := o.project.Query(paths, exclude)
	o.excluded = q.Exclude
	q.Extensions = extensions
	q.SkipOthers = o.skipOthers
	q.Own = append(q.Own, own...)
	inputs, err = a.reader.Find(q)
	for _, in := range inputs {
		a.order = append(a.order, in.Name)
	}
	return inputs, err
}

// partition is find for a command that judges each cluster apart, and may build.
func (a *app) partition(o *inputOptions, facts config.Facts, paths []string, own ...string) ([]config.Part, error) {
	inputs, err := a.find(o, paths, nil, own...)
	if err != nil {
		return nil, err
	}
	o.request, err = a.buildRequest(o, facts, paths)
	if err != nil {
		return nil, err
	}
	progress := report.NewProgress(a.rawStderr, a.stderr.IsTerminal, "building")
	defer progress.Finish()
	o.request.Plan.Progress = progress.Show
	ctx, stop := interruptible(context.Background())
	defer stop()
	return o.project.Partition(ctx, a.reader, inputs, o.request)
}

// partitionOrLive is partition for a command that may read the cluster with kubectl:
// for its nodes or, without paths, for its workloads too.
func (a *app) partitionOrLive(
	o *inputOptions, facts *config.Facts, live *liveOptions, paths []string, own ...string,
) ([]config.Part, error) {
	switch {
	case live.isOn && (facts.Nodes != "" || facts.Zones != nil):
		return nil, errors.New("--live reads the nodes itself; leave out --nodes and --zones")
	case !live.isOn && live.Context+live.Kubeconfig+live.Namespace != "":
		return nil, errors.New("--context, --kubeconfig and -n are for kubectl; add --live")
	case !live.isOn:
		return a.partition(o, *facts, paths, own...)
	}
	server, err := live.Connect(a.reader)
	if err != nil {
		return nil, err
	}
	facts.KubeVersion, facts.Namespace = cmp.Or(facts.KubeVersion, server.Version), server.DefaultNamespace
	if len(paths) == 0 && live.Namespace == "" {
		return []config.Part{{Inputs: []source.Input{server.Everything()}}}, o.loadProject()
	}
	facts.Nodes = a.reader.Register(server.Cluster())
	if len(paths) == 0 {
		return []config.Part{{Inputs: []source.Input{server.Workloads()}}}, o.loadProject()
	}
	return a.partition(o, *facts, paths, own...)
}

func (a *app) account() report.Account { return report.AccountOf(a.reader.WholeAccount()) }

// giveAccount ends a run. verb says what the command did with its input.
func (a *app) giveAccount(o *inputOptions, verb string) {
	a.stderr.Print(a.account().Text(verb, o.verbose))
}

// nothingChecked returns the error for a run that has judged nothing. A hook's files may well hold nothing.
func (a *app) nothingChecked(o *inputOptions, judged int, what string) diag.List {
	if judged > 0 || o.skipOthers {
		return nil
	}
	d := diag.Diagnostic{
		Rule:     rule.NothingChecked,
		Severity: diag.Error,
		Message:  "nothing was checked: the input has no " + what,
	}
	if len(a.order) == 1 {
		d.File = a.order[0]
	}
	if d.File == source.Stdin {
		d.Message += "; see whether the program that made it has failed"
	}
	return diag.List{d}
}

// noWorkloadOrList is nothingChecked for a command that judges lists outside workloads too.
func (a *app) noWorkloadOrList(o *inputOptions) diag.List {
	judged := a.reader.Account.Workloads + a.reader.Account.Lists
	return a.nothingChecked(o, judged, "workload and no list of constraints")
}

var errNoParams = errors.New("no parameters; name a parameter file with -p")

func paramsFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVarP(path, "params", "p", "", "the parameter file `PARAMS`")
}

// loadParameters reads the parameter file that a flag names, and reports its faults.
func (a *app) loadParameters(path string) (spread.Builder, source.ParameterFile, error) {
	if path == "" {
		return spread.Builder{}, source.ParameterFile{}, errNoParams
	}
	file, err := a.reader.ReadParameters(path)
	if err != nil {
		return spread.Builder{}, file, err
	}
	b, warnings, err := cue.Load(file.Name, file.Text)
	return b, file, a.complain(warnings, err)
}
