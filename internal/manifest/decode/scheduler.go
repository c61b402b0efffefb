package decode

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/model/scheduler"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A Profile is what one profile of a KubeSchedulerConfiguration says about spreading.
type Profile struct {
	SchedulerName string
	// Listed says that Defaults stand in place of the system's.
	Listed   bool
	Defaults List
	// Path leads from the configuration to the list.
	Path fieldpath.Path
	// Faults are those around the list, with paths that start at the configuration.
	Faults []Fault
}

// Profiles reads the profiles of a KubeSchedulerConfiguration that configure the PodTopologySpread plugin.
func Profiles(config *manifest.Node) (profiles []Profile) {
	for i, profile := range config.Get("profiles").Elements() {
		for j, plugin := range profile.Get("pluginConfig").Elements() {
			if plugin.Get("name").Scalar() != "PodTopologySpread" {
				continue
			}
			path := fieldpath.Path("profiles").Index(i).Child("pluginConfig").Index(j).Child("args")
			p := readArgs(plugin.Get("args"), path, config.Get("apiVersion").Scalar())
			p.SchedulerName = cmp.Or(profile.Get("schedulerName").Scalar(), corev1.DefaultSchedulerName)
			profiles = append(profiles, p)
		}
	}
	return profiles
}

func readArgs(args *manifest.Node, path fieldpath.Path, apiVersion string) Profile {
	var r reader
	p := Profile{
		Path:     path.Child("defaultConstraints"),
		Defaults: Constraints(args.Get("defaultConstraints"), Kubernetes),
	}
	r.has(args, path, manifest.Map)
	r.onlyFields(args, path, Shape, []string{"defaultingType", "defaultConstraints", "apiVersion", "kind"}, noAdvice)

	path = path.Child("defaultingType")
	defaulting, _ := r.text(args.Get("defaultingType"), path)
	hasList := len(p.Defaults.Constraints) > 0
	switch types := []string{"System", "List"}; {
	case r.isUnread(path):
	case defaulting == "" && hasList && strings.HasSuffix(apiVersion, "/v1beta1"): // that version inferred it
		defaulting = "List"
	case defaulting != "" && !slices.Contains(types, defaulting):
		r.fail(path, Shape, phrase.NotOneOf(defaulting, types))
	case defaulting != "List" && hasList:
		const message = "kube-scheduler does not start with defaultConstraints unless this is List; " +
			"write defaultingType: List"
		r.fail(path, Rule, message).setTo(manifest.NewString("List"))
	}
	p.Listed = defaulting == "List"
	p.Faults = r.faults
	return p
}

// Plugins reads how each profile of a KubeSchedulerConfiguration differs from the default plugins, by scheduler name.
func Plugins(config *manifest.Node) map[string]scheduler.Plugins {
	all := map[string]scheduler.Plugins{}
	for _, profile := range config.Get("profiles").Elements() {
		points := profile.Get("plugins")
		name := cmp.Or(profile.Get("schedulerName").Scalar(), corev1.DefaultSchedulerName)
		all[name] = scheduler.Plugins{
			DisabledFilters: disabledAt(points, "filter"),
			DisabledScores:  disabledAt(points, "score"),
			Tuned:           isTuned(profile),
		}
	}
	return all
}

// isTuned reports whether a profile sets weights, plugins or arguments that are not modeled.
func isTuned(profile *manifest.Node) bool {
	for _, point := range profile.Get("plugins").Entries() {
		for _, enabled := range point.Value.Get("enabled").Elements() {
			isModeled := slices.Contains(scheduler.PluginNames(), enabled.Get("name").Scalar())
			if enabled.Get("weight") != nil || !isModeled {
				return true
			}
		}
	}
	return slices.ContainsFunc(profile.Get("pluginConfig").Elements(), func(plugin *manifest.Node) bool {
		return plugin.Get("args", "scoringStrategy") != nil || plugin.Get("args", "addedAffinity") != nil
	})
}

// disabledAt returns the plugins that are off at an extension point. What is said there wins over multiPoint.
func disabledAt(points *manifest.Node, point string) []string {
	return slices.DeleteFunc(scheduler.PluginNames(), func(name string) bool {
		lists := func(point, list string) bool {
			return slices.ContainsFunc(points.Get(point, list).Elements(), func(plugin *manifest.Node) bool {
				return plugin.Get("name").Scalar() == name || plugin.Get("name").Scalar() == "*"
			})
		}
		onByMultiPoint := lists("multiPoint", "enabled") || !lists("multiPoint", "disabled")
		return lists(point, "enabled") || !lists(point, "disabled") && onByMultiPoint
	})
}
