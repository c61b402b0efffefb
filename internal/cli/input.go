package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/cue"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/run"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/diag"
)

// inputOptions are those of every command that reads PATHs.
type inputOptions struct {
	run.Input
	verbose bool
}

func (o *inputOptions) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.ProjectFile, "config", "", "the project `FILE` (default: "+config.FileName+", here or above)")
	flags.StringArrayVar(&o.Exclude, "exclude", nil,
		"leave out the files that match `PATTERN`, written as in .gitignore; repeatable")
	flags.StringArrayVar(&o.Allow, "allow", nil,
		"let files and links of the input lead into `DIR`, outside the checkout; repeatable")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "list all that is passed over")
}

func (o *inputOptions) addSkipFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.SkipOtherFiles, "skip-other-files", false,
		"skip a named file that holds something else, as in a folder; for hooks that pass every changed file")
}

func (o *inputOptions) addBuildFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&o.Build, "build", false,
		"render charts, kustomizations and what Flux and Argo CD deploy, with your helm and kustomize")
	flags.StringArrayVar(&o.Values, "values", nil, "a values `FILE` for each chart that stands alone; repeatable")
	flags.StringArrayVar(&o.Set, "set", nil, "a `KEY=VALUE` for each chart that stands alone; repeatable")
	flags.StringArrayVar(&o.Sources, "source", nil,
		"take a repository or a chart from a folder, as `URL=DIR`; repeatable")
	flags.StringVar(&o.RenderWith, "render-with", "",
		"also read what the shell `COMMAND` prints, such as 'helmfile template'; it is not confined")
	flags.StringVar(&o.Cluster, "cluster", "", "only the cluster with this `NAME`, in the project file or a build")
}

// inputOf returns what the flags and the arguments say is to be read.
func (a *app) inputOf(o *inputOptions, paths []string) run.Input {
	in := o.Input
	in.Paths = paths
	in.NewProgress = func(doing string) *report.Progress {
		return report.NewProgress(a.rawStderr, a.stderr.IsTerminal, doing)
	}
	return in
}

// find lists the inputs of a command that neither builds nor judges.
func (a *app) find(o *inputOptions, paths, extensions []string) ([]source.Input, error) {
	inputs, err := run.Find(a.reader, a.inputOf(o, paths), extensions)
	for _, in := range inputs {
		a.order = append(a.order, in.Name)
	}
	return inputs, err
}

func (a *app) account() report.Account { return run.AccountOf(a.reader) }

// giveAccount ends a run. verb says what the command did with its input.
func (a *app) giveAccount(o *inputOptions, verb string) {
	a.stderr.Print(a.account().Text(verb, o.verbose))
}

// nothingChecked returns the error for a run that has judged nothing. A hook's files may well hold nothing.
func (a *app) nothingChecked(o *inputOptions, judged int, what string) diag.List {
	if judged > 0 {
		return nil
	}
	return o.NothingChecked(a.order, what)
}

// noWorkloadOrList is nothingChecked for a command that judges lists outside workloads too.
func (a *app) noWorkloadOrList(o *inputOptions) diag.List {
	judged := a.reader.Account.Workloads + a.reader.Account.Lists
	return a.nothingChecked(o, judged, "workload and no list of constraints")
}

var errNoParams = errors.New("no parameters; name a parameter file with -p, or give --preset")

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
