package lint

import (
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/text/phrase"
)

// validate finds what Kubernetes would refuse, before any rule runs.
func (s *Subject) validate() {
	rules := validation.Parameters
	if s.pods != nil {
		rules = validation.Rules{PodHasLabel: s.pods.PodsHave}
	}
	rules.NoSelectorMerge = s.env.version < validation.HasSelectorMerge
	if s.IsDefaults {
		s.faults = validation.CheckDefaults(s.Constraints)
	} else {
		s.faults = rules.Check(s.Constraints, nil)
	}
	for _, fault := range s.faults {
		if s.refused == nil {
			s.refused = map[int]bool{}
		}
		s.refused[fault.Index] = s.refused[fault.Index] || !s.awaitsSubstitution(fault)
	}
}

// awaitsSubstitution reports whether a fault is a placeholder in an object that is plainly a template.
// If a workload has one only in its constraints, it was most likely left there by mistake.
func (s *Subject) awaitsSubstitution(fault validation.Fault) bool {
	if !phrase.IsPlaceholder(fault.Value) {
		return false
	}
	isInSelector := strings.Contains(string(fault.Path), "labelSelector")
	if s.pods == nil || !isInSelector || phrase.IsPlaceholder(s.pods.String()) {
		return true
	}
	for key, value := range s.pods.Labels {
		if phrase.IsPlaceholder(key) || phrase.IsPlaceholder(value) {
			return true
		}
	}
	return false
}

func invalid(s *Subject) (findings []Finding) {
	for _, fault := range slices.Concat(s.faults, s.env.version.Lacks(s.Constraints)) {
		if fault.Message == "" || s.awaitsSubstitution(fault) {
			continue
		}
		f := found(fieldpath.Path(s.Path).Join(fault.Path), "%s", fault.Message)
		c := constraint{&s.Constraints[fault.Index], s, fault.Index}
		switch {
		case fault.Meant != "":
			withSetFix(f, f.path, fault.Meant)
		case phrase.IsPlaceholder(fault.Value):
			f.message = phrase.Quote(fault.Value) + " is a placeholder, but the pods' labels have none, " +
				"and Kubernetes refuses it as it is; write the real value"
		case s.pods != nil && fault.Path.Within(fieldpath.Path("").Index(c.position).Child("matchLabelKeys")):
			c.repairMatchLabelKeys(f)
		}
		findings = append(findings, f.finding())
	}
	return findings
}

// repairMatchLabelKeys gives the constraint a selector if it has none, and drops
// the keys that the selector fixes already.
func (c constraint) repairMatchLabelKeys(f *draft) {
	selector := c.LabelSelector
	if selector == nil {
		if own := c.ownSelector(); own != nil {
			withSetFix(f, c.field("labelSelector"), own)
		}
		return
	}
	var kept []string
	for _, key := range c.MatchLabelKeys {
		if _, fixed := selector.MatchLabels[key]; !fixed && !slices.Contains(kept, key) {
			kept = append(kept, key)
		}
	}
	if len(kept) < len(c.MatchLabelKeys) {
		c.withKeysFix(f, kept)
	}
}

func (c constraint) withKeysFix(f *draft, keys []string) *draft {
	if len(keys) == 0 {
		return withRemoveFix(f, c.field("matchLabelKeys"))
	}
	return withSetFix(f, c.field("matchLabelKeys"), keys)
}

func placeholder(s *Subject) (findings []Finding) {
	note := func(path fieldpath.Path, value string) {
		findings = append(findings, found(path, "%s", phrase.NotChecked(value)).finding())
	}
	for _, fault := range s.faults {
		if s.awaitsSubstitution(fault) {
			note(fieldpath.Path(s.Path).Join(fault.Path), fault.Value)
		}
	}
	for i, c := range s.Constraints {
		if phrase.IsPlaceholder(c.TopologyKey) && !s.IsDefaults { // there it is a fault
			note(s.path(i, "topologyKey"), c.TopologyKey)
		}
	}
	return findings
}

func daemonSet(s *Subject) *draft {
	if s.pods.Kind != workload.DaemonSet || len(s.Constraints) == 0 {
		return nil
	}
	list := fieldpath.Path(s.Path)
	f := found(list, "each pod of a DaemonSet is tied to its node, so constraints spread nothing, "+
		"and a hard one can leave a pod Pending; remove them")
	return withRemoveFix(f, list)
}

func sameKey(c constraint) *draft {
	for i, other := range c.Constraints[:c.position] {
		if other.TopologyKey == c.TopologyKey && !c.refused[i] && !c.IsDefaults {
			return found(c.field("topologyKey"), "entry [%d] has the same key, "+
				"and client-side apply and strategic merge patches match entries by key alone, "+
				"so a later change can hit or remove the wrong one; use kubectl apply --server-side", i)
		}
	}
	return nil
}
