package run

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/workload"
)

// traits are what a workload can be recognised by in another revision.
type traits struct {
	workload.ID
	build string
	// home is the folder of its file, or the root of its build.
	home string
	// images are those of its containers, without their versions.
	images string
}

// A pairingRule takes two versions for one workload if they agree in some of their traits.
type pairingRule struct {
	keep func(traits) traits
	// mustBeUnique says that these traits are too weak to choose among several workloads.
	mustBeUnique bool
}

// pairingRules are tried in order, each on the versions that are still unpaired.
var pairingRules = []pairingRule{
	// It is where it was.
	{keep: func(t traits) traits { return traits{ID: t.ID, build: t.build} }},
	// Its folder has become one of several alternatives, or has ceased to be.
	{keep: func(t traits) traits { return traits{ID: t.ID, home: t.home} }},
	// It has moved to another folder or cluster.
	{keep: func(t traits) traits { return traits{ID: workload.NewID(t.Kind, t.Namespace, t.Name)} }},
	// It has moved to another namespace.
	{mustBeUnique: true, keep: func(t traits) traits {
		return traits{ID: workload.ID{Cluster: t.Cluster, Kind: t.Kind, Name: t.Name}, home: t.home}
	}},
	// It runs the same images under another name or kind, in the same folder or else anywhere in the cluster.
	{mustBeUnique: true, keep: func(t traits) traits {
		return traits{ID: workload.ID{Cluster: t.Cluster}, home: t.home, images: t.images}
	}},
	{mustBeUnique: true, keep: func(t traits) traits {
		return traits{ID: workload.ID{Cluster: t.Cluster}, images: t.images}
	}},
}

// pair maps each of today's workloads to its version in the base, unless it is new.
// missing are the workloads of the base that today has no version of.
func (c comparison) pair() (earlier map[*version]*version, missing []*version) {
	all := map[*version]traits{}
	for _, v := range slices.Concat(c.then.versions, c.now.versions) {
		all[v] = c.traitsOf(v)
	}
	earlier, isPaired := map[*version]*version{}, map[*version]bool{}
	unpairedBy := func(rule pairingRule, versions []*version) map[traits][]*version {
		groups := map[traits][]*version{}
		for _, v := range versions {
			if key := rule.keep(all[v]); !isPaired[v] {
				groups[key] = append(groups[key], v)
			}
		}
		return groups
	}
	for _, rule := range pairingRules {
		candidates := unpairedBy(rule, c.then.versions)
		for key, now := range unpairedBy(rule, c.now.versions) {
			then := candidates[key]
			if rule.mustBeUnique && (len(now) > 1 || len(then) > 1) {
				continue
			}
			for i := range min(len(now), len(then)) {
				earlier[now[i]] = then[i]
				isPaired[now[i]], isPaired[then[i]] = true, true
			}
		}
	}
	return earlier, slices.DeleteFunc(slices.Clone(c.then.versions), func(v *version) bool { return isPaired[v] })
}

var tagAndDigest = regexp.MustCompile(`(:[^/]*)?(@.*)?$`)

func (c comparison) traitsOf(v *version) traits {
	id := c.idToday(v)
	t := traits{ID: id.ID, build: filepath.ToSlash(id.Build)}
	t.Cluster = filepath.ToSlash(t.Cluster)
	w, isWritten := v.scope.workloadAt(v.Index)
	if !isWritten {
		return t
	}
	home := filepath.Dir(v.scope.At(v.Index).Ref.Input())
	if build := v.scope.At(v.Index).Build; build != nil {
		home = build.Root
	}
	var images []string
	for _, container := range w.Spec.Containers {
		images = append(images, tagAndDigest.ReplaceAllString(container.Image, ""))
	}
	t.home, t.images = filepath.ToSlash(c.revision.Today(home)), strings.Join(images, " ")
	return t
}
