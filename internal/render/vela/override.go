package vela

import (
	"regexp"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
)

// An Override changes components before they are deployed. It is an override policy,
// or one environment of the older env-binding policy.
type Override struct {
	Name       string
	Components []Component

	// policy is the policy that holds the override.
	policy Entry
	// selector, if it is a list, names the only components to deploy.
	selector *manifest.Node
	// placement says where an environment is deployed.
	placement *manifest.Node
}

func overridesOf(root *manifest.Node, policy Entry) (overrides []Override) {
	properties := policy.Path.Child("properties")
	switch policy.Type {
	case "override":
		overrides = append(overrides, Override{
			Name: policy.Name, Components: componentsAt(root, properties.Child("components")),
			policy: policy, selector: policy.Properties().Get("selector"),
		})
	case "env-binding":
		for _, env := range entriesAt(root, properties.Child("envs")) {
			overrides = append(overrides, Override{
				Name: env.Name, Components: componentsAt(root, env.Path.Join("patch.components")),
				policy: policy, selector: env.Node.Get("selector", "components"), placement: env.Node.Get("placement"),
			})
		}
	}
	return overrides
}

// apply returns the components as the override leaves them. It follows pkg/policy/envbinding/patch.go.
func (o Override) apply(components []Component) []Component {
	components = slices.Clone(components)
	for _, patch := range o.Components {
		patch.overriddenBy = []string{o.Name}
		components = patchComponents(components, patch)
	}
	if !o.selector.Is(manifest.List) {
		return components
	}
	selected := scalars(o.selector)
	return slices.DeleteFunc(components, func(c Component) bool { return !slices.Contains(selected, c.Name) })
}

// patchComponents changes the components that the patch names, or adds the patch as a new component.
func patchComponents(components []Component, patch Component) []Component {
	// KubeVela does not anchor the pattern, so web also names webhook.
	pattern, err := regexp.Compile(strings.ReplaceAll(patch.Name, "*", ".*"))
	matched := false
	for i, c := range components {
		sameType := patch.Type == "" || patch.Type == c.Type
		if err != nil || !pattern.MatchString(c.Name) || patch.Name == "" && !sameType {
			continue
		}
		matched = true
		if sameType {
			components[i] = c.merged(patch)
		} else {
			components[i] = patch
			components[i].Name = c.Name
		}
	}
	if !matched && patch.Name != "" && patch.Type != "" {
		components = append(components, patch)
	}
	return components
}

func (c Component) merged(patch Component) Component {
	c.Entry = c.withProperties(patch.Entry)
	c.Traits = lastOfEachType(c.Traits)
	if !slices.Contains(c.overriddenBy, patch.overriddenBy[0]) {
		c.overriddenBy = slices.Concat(c.overriddenBy, patch.overriddenBy)
	}
	for _, trait := range patch.Traits {
		i := slices.IndexFunc(c.Traits, trait.hasSameType)
		switch {
		case trait.IsDisabled() && i >= 0:
			c.Traits = slices.Delete(c.Traits, i, i+1)
		case trait.IsDisabled():
		case i >= 0:
			c.Traits[i] = c.Traits[i].withProperties(trait)
		default:
			c.Traits = append(c.Traits, trait)
		}
	}
	return c
}

// lastOfEachType returns the traits that outlast an override. KubeVela puts them into a map by type,
// so of two labels traits only the second is left, even if the override names neither.
func lastOfEachType(traits []Entry) (kept []Entry) {
	for _, trait := range traits {
		if i := slices.IndexFunc(kept, trait.hasSameType); i >= 0 {
			kept[i] = trait
		} else {
			kept = append(kept, trait)
		}
	}
	return kept
}

func (e Entry) hasSameType(other Entry) bool { return e.Type == other.Type }

// withProperties merges the patch's properties into the entry's. A list is replaced whole.
func (e Entry) withProperties(patch Entry) Entry {
	if patch.Properties().Get("constraints") != nil {
		e.Path = patch.Path
	}
	e.Node = e.Node.Merged(patch.Node.Only("properties"))
	return e
}

// replicate returns the components with a copy of each selected one for each key of a replication policy.
// It follows pkg/policy/replication.go.
func replicate(components []Component, policy Entry) (replicated []Component) {
	selected := scalars(policy.Properties().Get("selector"))
	for _, c := range components {
		if !slices.Contains(selected, c.Name) {
			replicated = append(replicated, c)
			continue
		}
		for _, key := range scalars(policy.Properties().Get("keys")) {
			c.replicaKey = key
			replicated = append(replicated, c)
		}
	}
	return replicated
}
