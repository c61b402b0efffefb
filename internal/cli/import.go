package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/decode"
	"github.com/topospread/topospread/internal/files"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/internal/rule"
	"github.com/topospread/topospread/internal/validation"
	"github.com/topospread/topospread/internal/workload"
	"github.com/topospread/topospread/spread/diag"
)

func (a *app) importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import PATH...",
		Short: "Get parameters out of manifests or Terraform",
		Long: `Print a parameter file for each workload that has constraints, as one YAML stream.
A list that vet would refuse is reported instead.`,
		Example: `  topospread import deployment.yaml > params.yaml
  kubectl get deployments -o yaml | topospread import --name web`,
	}
	var chosen selection
	chosen.addFileFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := chosen.parse(); err != nil {
			return err
		}
		inputs, err := a.inputs(args, manifestAndTerraformExtensions...)
		if err != nil {
			return err
		}
		var lists []imported
		manifests, terraformFiles := splitTerraform(inputs)
		diagnostics, err := scan[[]imported]{
			work: func(in files.Input, doc *manifest.Document) ([]imported, bool) {
				found := importTargets(chosen.targets(in, doc))
				return found, len(found) > 0
			},
			file: func(_ files.Input, results [][]imported) error {
				lists = append(lists, slices.Concat(results...)...)
				return nil
			},
		}.run(a, manifests)
		sites, faults, terraformErr := a.readTerraform(terraformFiles)
		for _, site := range sites {
			if t, ok := chosen.target(site, true); ok {
				lists = append(lists, importTargets([]target{t})...)
			}
		}
		diagnostics, err = append(diagnostics, faults...), errors.Join(err, terraformErr)
		if len(lists) == 0 && len(diagnostics) == 0 {
			a.say(chosen.nothingMatched("workload with constraints"))
		}
		written := 0
		for _, list := range lists {
			if diagnostics = append(diagnostics, list.diagnostics...); len(list.diagnostics) == 0 {
				constraints, _ := manifest.FromValue(list.constraints) // API types always encode
				a.writeYAML(manifest.NewMap("constraints", constraints), written, list.origin)
				written++
			}
		}
		return a.conclude(inputs, diagnostics, err)
	}
	return cmd
}

type imported struct {
	origin      string
	constraints []corev1.TopologySpreadConstraint
	diagnostics diag.List
}

func importTargets(targets []target) (found []imported) {
	for _, t := range targets {
		var unknown diag.List
		for _, path := range t.Unknown {
			if path.Within(t.list) {
				unknown = append(unknown, t.Diagnostic(diag.Warning, rule.Placeholder, path, false,
					phrase.Quote(t.Node.At(path).Scalar())+" is not a literal, so the list is not checked and not imported"))
			}
		}
		if unknown != nil {
			found = append(found, imported{diagnostics: unknown})
			continue
		}
		list := decode.Constraints(t.Node.At(t.list), decode.Kubernetes)
		if t.kind == workload.Pod {
			pod, _ := decode.Outline(t.Object, t.kind, list)
			w, _, _ := workload.Of(pod)
			list.Constraints = w.Constraints()
		}
		if faults := list.Faults(validation.Parameters); len(list.Constraints)+len(faults) > 0 {
			found = append(found, imported{t.String() + " in " + t.File, list.Constraints, invalid(t.Site, t.list, faults...)})
		}
	}
	return found
}
