package cue

import (
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render/vela"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

const traitName = vela.SpreadTrait

// readApplication finds the uses of the trait in an Application, and of any other that the input defines.
func (f *file) readApplication(o manifest.Object, app vela.Application) {
	if !f.options.withOverrides {
		app = app.AsWritten()
	}
	definitions := f.allDefinitions()
	rendering := app.Render(manifest.Site{File: f.name, Object: o}, definitions)
	isDecided := f.readRendering(o, rendering)
	for _, component := range app.Components {
		for _, trait := range component.Traits {
			switch isDefined := definitions.HasTrait(trait.Type, o.Namespace()); {
			case isDefined && isDecided[trait.Node]:
			case isDefined && !f.namesTheTrait(trait):
				f.reportNotEvaluated(o, trait, rendering)
			case f.isTheTrait(o, trait):
				f.readTrait(o, component, trait, isDefined)
			}
		}
	}
	for _, override := range app.Overrides {
		f.readOverride(o, override, definitions)
	}
	if f.firstApplication == nil {
		at := placeIn(o, "spec.components", true)
		f.firstApplication = &at
	}
}

func (f *file) allDefinitions() vela.Definitions {
	return vela.Definitions{Own: f.definitions, Others: f.options.definitions}
}

// readRendering takes the constraints that the input's definitions give, and what KubeVela would say.
// It returns the traits that need no other check.
func (f *file) readRendering(o manifest.Object, rendering vela.Rendering) (isDecided map[*manifest.Node]bool) {
	isDecided = map[*manifest.Node]bool{}
	isDefined := func(path string) bool {
		holdsIt := func(u vela.Use) bool { return fieldpath.Path(path).Within(u.Trait.Path) }
		return slices.ContainsFunc(rendering.Uses, holdsIt)
	}
	for _, remark := range rendering.Remarks {
		switch {
		case remark.Rule == rule.Invalid:
			isDecided[o.Node.At(fieldpath.Path(strings.TrimSuffix(remark.Path, ".type")))] = true
		case remark.Rule == rule.TraitMissesWorkload, remark.Rule == rule.StrategicPatch:
		case !isDefined(remark.Path):
			continue // the check of the standard trait says more
		case remark.Rule == rule.UnknownField && !f.options.lenient:
			remark.Severity = diag.Error
		}
		f.add(remark)
	}
	seen := map[string]bool{}
	for _, u := range rendering.Uses {
		isDecided[o.Node.At(u.Trait.Path)] = true
		id := string(u.Constraints.AppendJSON([]byte(u.Trait.Path)))
		if u.Constraints == nil || seen[id] {
			continue
		}
		seen[id] = true
		// The list is checked as if it had been written out in the trait's properties.
		properties, written := u.Trait.Path.Child("properties"), o
		parameter := manifest.NewMap("constraints", u.Constraints)
		written.Node = o.Node.With(properties, parameter.PlacedLike(parameter, u.Trait.Node.Position))
		f.uses = append(f.uses, &use{
			object: written, path: properties, application: o.Name(), component: u.Component,
			isOnCronJob: u.Path == workload.CronJob.Constraints(),
		})
	}
	return isDecided
}

func (f *file) reportNotEvaluated(o manifest.Object, trait vela.Entry, rendering vela.Rendering) {
	for _, unknown := range rendering.Unknown {
		if trait.Path.Within(unknown.Path) {
			f.report(placeIn(o, trait.Path.Child("type"), false), diag.Warning, rule.NotEvaluated,
				"what the trait gives is not checked, for want of "+unknown.String()+"; render it with vela dry-run")
			return
		}
	}
}

func (f *file) namesTheTrait(trait vela.Entry) bool {
	return trait.Type == traitName || slices.Contains(f.options.traitNames, trait.Type)
}

// isTheTrait also warns of a name that is nearly the trait's.
func (f *file) isTheTrait(o manifest.Object, trait vela.Entry) bool {
	if f.namesTheTrait(trait) {
		return true
	}
	names := append([]string{traitName}, f.options.traitNames...)
	if near, ok := phrase.Nearest(trait.Type, names); ok {
		f.report(placeIn(o, trait.Path.Child("type"), false), diag.Warning, rule.TraitName,
			phrase.Quote(trait.Type)+" is not the trait's name, so it is not checked; did you mean "+near+"?")
	}
	return false
}

func (f *file) readTrait(o manifest.Object, component vela.Component, trait vela.Entry, isDefined bool) {
	at := placeIn(o, trait.Path.Child("type"), false)
	mayBePreset := isDefined || slices.Contains(f.options.traitNames, trait.Type)
	if mayBePreset && isEmptyMap(trait.Properties()) {
		f.usesPreset = true
		f.report(at, diag.Note, rule.TraitPreset,
			"with no properties the trait applies its preset, or no constraints if it was made without --defaults")
		return
	}
	switch {
	case component.Type != "cron-task":
	case mayBePreset:
		f.report(at, diag.Note, rule.TraitOnCronJob,
			"the trait reaches the pods of a CronJob only if it is a preset, made with definition --defaults")
	default:
		f.report(at, diag.Warning, rule.TraitOnCronJob, vela.OnCronJob)
	}
	properties := trait.Path.Child("properties")
	f.uses = append(f.uses, &use{object: o, path: properties, application: o.Name(), component: component.Name})
}

func (f *file) readOverride(o manifest.Object, override vela.Override, definitions vela.Definitions) {
	for _, component := range override.Components {
		for _, trait := range component.Traits {
			if definitions.HasTrait(trait.Type, o.Namespace()) {
				continue // it is evaluated with its component
			}
			// Without properties, it leaves the component's own as they are.
			if f.isTheTrait(o, trait) && !trait.IsDisabled() && !isEmptyMap(trait.Properties()) {
				f.uses = append(f.uses, &use{object: o, path: trait.Path.Child("properties"), isOverride: true})
			}
		}
	}
}

func isEmptyMap(n *manifest.Node) bool {
	return n.IsUnset() || n.Kind == manifest.Map && len(n.Fields) == 0
}
