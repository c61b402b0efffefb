package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/topospread/topospread/internal/decode"
	"github.com/topospread/topospread/internal/fieldpath"
	"github.com/topospread/topospread/internal/files"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/phrase"
	"github.com/topospread/topospread/internal/workload"
)

// A selection chooses workloads. An empty field chooses all.
type selection struct {
	selector                 string
	kinds, names, namespaces []string
	// path, if set, is where the list is, in place of a workload's pod spec.
	path string

	parsed labels.Selector
	steps  []fieldpath.Step
}

func (s *selection) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&s.selector, "selector", "l", "", "only workloads whose own labels match `SELECTOR`")
	flags.StringSliceVar(&s.kinds, "kind", nil, "only workloads of this `KIND`; repeatable")
	flags.StringSliceVarP(&s.namespaces, "namespace", "n", nil, "only workloads in this `NAMESPACE`; repeatable")
}

// addFileFlags adds the flags that make sense only for files.
func (s *selection) addFileFlags(cmd *cobra.Command) {
	s.addFlags(cmd)
	cmd.Flags().StringSliceVar(&s.names, "name", nil, "only workloads with this `NAME`; repeatable")
	cmd.Flags().StringVar(&s.path, "path", "", "the list's `PATH` in a Helm values file or custom resource, such as controller.topologySpreadConstraints")
}

func (s *selection) parse() (err error) {
	if s.parsed, err = labels.Parse(s.selector); err != nil {
		return fmt.Errorf("--selector: %s is not a label selector such as app=web,tier!=db: %w", phrase.Quote(s.selector), err)
	}
	if s.steps, err = fieldpath.Path(s.path).Steps(); err != nil {
		return fmt.Errorf("--path: %w", err)
	}
	for i, kind := range s.kinds {
		s.kinds[i] = canonicalKind(kind)
	}
	return nil
}

var shortKinds = map[string]*workload.Kind{
	"deploy": workload.Deployment, "sts": workload.StatefulSet, "ds": workload.DaemonSet, "rs": workload.ReplicaSet,
	"cj": workload.CronJob, "rc": workload.ReplicationController, "po": workload.Pod,
}

// canonicalKind understands the ways in which kubectl lets one spell a built-in kind.
func canonicalKind(spelling string) string {
	lower := strings.ToLower(spelling)
	for _, kind := range workload.Kinds {
		if lower == strings.ToLower(kind.Name) || lower == kind.Resource || shortKinds[lower] == kind {
			return kind.Name
		}
	}
	return spelling
}

func (s *selection) namesKind(kind string) bool {
	return slices.ContainsFunc(s.kinds, func(k string) bool { return strings.EqualFold(k, kind) })
}

func (s *selection) matches(o manifest.Object) bool {
	return (len(s.kinds) == 0 || s.namesKind(o.Kind)) &&
		(len(s.names) == 0 || slices.Contains(s.names, o.Name())) &&
		(len(s.namespaces) == 0 || slices.Contains(s.namespaces, cmp.Or(o.Namespace(), "default"))) &&
		(s.parsed.Empty() || s.parsed.Matches(labels.Set(decode.Labels(o))))
}

// A target is a place for a list.
type target struct {
	manifest.Site
	// kind is nil if the list is not a workload's own.
	kind *workload.Kind
	list fieldpath.Path
}

func (t target) String() string { return cmp.Or(t.Site.String(), string(t.list)) }

func (s *selection) targets(in files.Input, doc *manifest.Document) (targets []target) {
	objects := slices.Collect(manifest.Objects(doc.Root))
	if doc.Root == nil && s.path != "" && doc.Line == 1 {
		objects = []manifest.Object{{}} // a values file with nothing but comments so far
	}
	for _, o := range objects {
		if t, chosen := s.target(manifest.Site{File: in.Name, Object: o}, in.Walked); chosen {
			targets = append(targets, t)
		}
	}
	return targets
}

func (s *selection) target(site manifest.Site, walked bool) (t target, chosen bool) {
	t = target{Site: site, kind: decode.WorkloadKind(site.Object), list: fieldpath.Of(s.steps)}
	if t.kind == nil && s.namesKind(t.Kind) && t.Node.At(workload.Custom.PodSpec()) != nil {
		t.kind = workload.Custom
	}
	if t.kind != nil && s.path == "" {
		t.list = t.kind.Constraints()
	} else if t.kind != nil && t.list != t.kind.Constraints() {
		t.kind = nil
	}
	return t, s.matches(t.Object) && (t.kind != nil || s.path != "" && s.pathFits(t.Object, walked))
}

// pathFits keeps --path out of the other objects that a file or folder holds.
func (s *selection) pathFits(o manifest.Object, walked bool) bool {
	exists := func(depth int) bool { return o.Node.At(fieldpath.Of(s.steps[:depth])) != nil }
	group, _, _ := strings.Cut(o.APIVersion, "/")
	switch {
	case exists(len(s.steps)), len(s.kinds)+len(s.names) > 0:
		return true
	case o.Kind == "":
		return !walked
	default:
		isCustom := strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")
		return isCustom && len(s.steps) > 1 && exists(min(len(s.steps)-1, 2))
	}
}

// nothingMatched says so, with what may be the reason.
func (s *selection) nothingMatched(what string) string {
	message := "nothing matched: found no " + what
	if s.selector != "" || len(s.kinds)+len(s.names)+len(s.namespaces) > 0 {
		message += " that the flags select"
	}
	for _, kind := range s.kinds {
		if near, ok := phrase.Nearest(kind, workload.KindNames()); ok && near != kind {
			return message + "; did you mean --kind " + near + "?"
		}
	}
	if s.path != "" {
		return message + "; to create " + s.path + " in an object, name its --kind"
	}
	return message
}
