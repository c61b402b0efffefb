package cue

import (
	"slices"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/internal/rule"
	"github.com/topospread/topospread/internal/vela"
	"github.com/topospread/topospread/spread/diag"
)

const traitName = vela.SpreadTrait

// readApplication finds the uses of the trait in an Application.
func (f *file) readApplication(o manifest.Object, app vela.Application) {
	for _, component := range app.Components {
		for _, trait := range component.Traits {
			if f.isTheTrait(o, trait) {
				f.readTrait(o, component, trait)
			}
		}
	}
	if f.options.withOverrides {
		for _, override := range app.Overrides {
			f.readOverride(o, override)
		}
	}
	if f.firstApplication == nil {
		at := placeIn(o, "spec.components", true)
		f.firstApplication = &at
	}
}

// isTheTrait also warns of a name that is nearly the trait's.
func (f *file) isTheTrait(o manifest.Object, trait vela.Entry) bool {
	names := append([]string{traitName}, f.options.traitNames...)
	if slices.Contains(names, trait.Type) {
		return true
	}
	if near, ok := phrase.Nearest(trait.Type, names); ok {
		f.report(placeIn(o, trait.Path.Child("type"), false), diag.Warning, rule.TraitName,
			phrase.Quote(trait.Type)+" is not the trait's name, so it is not checked; did you mean "+near+"?")
	}
	return false
}

func (f *file) readTrait(o manifest.Object, component vela.Component, trait vela.Entry) {
	at := placeIn(o, trait.Path.Child("type"), false)
	mayBePreset := trait.Type != traitName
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

func (f *file) readOverride(o manifest.Object, override vela.Override) {
	for _, component := range override.Components {
		for _, trait := range component.Traits {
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
