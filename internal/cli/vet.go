package cli

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/topospread/topospread/cue"
	"github.com/topospread/topospread/internal/files"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/rule"
	"github.com/topospread/topospread/spread/diag"
)

func (a *app) vetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "vet PATH...",
		Short: "Check parameter files and KubeVela Applications",
		Long: `Check parameter files, and the trait's uses in KubeVela Applications, as the
trait and then Kubernetes will. In a folder, other files are skipped.`,
		Example: `  topospread vet params.yaml
  topospread vet -o json apps/`,
	}
	format := outputFlag(cmd, "text", "json")
	options := lenientFlag(cmd)
	traits := cmd.Flags().StringSlice("trait", nil, "also check the trait `NAME`, made with definition --name; repeatable")
	a.skipOthersFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		inputs, err := a.inputs(args, ".yaml", ".yml", ".json", ".cue")
		if err != nil {
			return err
		}
		findings, readErr := a.vet(inputs, append(options(), cue.TraitNames(*traits...)))
		if *format == "json" {
			err = report.JSON(a.stdout, findings)
		} else {
			err = a.text(a.stdout).Write(a.stdout, findings)
		}
		if err = errors.Join(readErr, err); err == nil && findings.Err() != nil {
			return errFault
		}
		return err
	}
	return cmd
}

func (a *app) vet(inputs []files.Input, options []cue.Option) (diag.List, error) {
	var findings diag.List
	var errs []error
	skipped := 0
	for _, in := range inputs {
		src, err := a.readAtMost(in.Name, cue.MaxSize)
		if err != nil {
			errs = append(errs, err)
		} else if found, concerned := vetFile(in, src, options); concerned {
			findings = append(findings, found...)
		} else {
			skipped++
		}
	}
	if skipped == len(inputs) {
		a.say("found no parameter file, and no Application that uses the trait")
	}
	if skipped > 0 {
		a.sayf("skipped %s without parameters", phrase.Count(skipped, "file"))
	}
	return findings, errors.Join(errs...)
}

var parameterMarks = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^constraints\s*:|\A\s*\{\s*"?constraints"?\s*:|\btype"?:\s*["']?topologyspreadconstraints`)
})

// vetFile also reports whether the file is one to check. A file that was merely
// found in a folder and cannot be read is one only if it looks like parameters.
func vetFile(in files.Input, src []byte, options []cue.Option) (found diag.List, concerned bool) {
	if !in.Walked {
		return cue.Vet(in.Name, src, options...), true
	}
	text, _ := manifest.Text(src)
	marked := parameterMarks().Match(text) && !manifest.IsTemplate(text)
	if !marked && filepath.Ext(in.Name) == ".cue" {
		return nil, false // evaluating other CUE could take long
	}
	found = cue.Vet(in.Name, src, options...)
	return found, len(found) == 0 || slices.ContainsFunc(found, func(d diag.Diagnostic) bool {
		unreadable := d.Rule == rule.Syntax || d.Rule == rule.Limit
		return d.Rule != rule.NotParameters && (marked || !unreadable)
	})
}
