package run

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/spread/diag"
)

// differences returns the fields that have changed in a workload, its PodDisruptionBudgets and its autoscalers.
// It sees only the fields in [placementFields].
func (c comparison) differences(then, now *version) (differences []report.Difference) {
	before, after := then.specs(), now.specs()
	either := maps.Clone(before)
	maps.Copy(either, after)
	disk := c.files
	for _, name := range slices.Sorted(maps.Keys(either)) {
		was, is := before[name], after[name]
		for _, path := range manifest.Differences(was.node, is.node, "") {
			d := report.Difference{
				Object: name, Path: string(path), Before: asJSON(was.node.At(path)), After: asJSON(is.node.At(path)),
			}
			switch {
			case now.scope.At(now.Index).Build != nil:
				d.File, d.Line = c.editedSource(then.scope.At(then.Index).Build, now.scope.At(now.Index).Build)
			case is.node == nil:
				d.File = c.revision.Today(then.scope.Place(was.index, diag.Diagnostic{}).File)
			case is.isAdapted:
				written := now.scope.Place(is.index, diag.Diagnostic{Path: d.Path})
				d.File, d.Line = written.File, written.Line
			default:
				d.File, d.Line = lineOf(disk, now.scope.Place(is.index, diag.Diagnostic{}), path)
			}
			if is.isAdapted { // the reader has edited the resource, and not what the operator makes of it
				d.Path = cmp.Or(now.scope.Place(is.index, diag.Diagnostic{Path: d.Path}).Path, d.Path)
			}
			differences = append(differences, d)
		}
	}
	return differences
}

func asJSON(n *manifest.Node) string {
	if n == nil {
		return ""
	}
	return string(n.AppendJSON(nil))
}

// A spec is the field spec of the object at an index of a scope.
type spec struct {
	index int
	node  *manifest.Node
	// isAdapted says that the object stands for what an operator makes.
	isAdapted bool
}

// specs returns the specs of the workload, of its autoscalers, and of the PodDisruptionBudgets that are or may be meant
// for it. The keys are Kind/name, without the namespace, so that they stay the same if all these objects move.
func (v *version) specs() map[string]spec {
	specs := map[string]spec{}
	w, isWritten := v.scope.workloadAt(v.Index)
	if !isWritten {
		return specs
	}
	for i, obj := range v.scope.Typed() {
		meta, hasMeta := obj.(metav1.Object)
		if hasMeta && (i == v.Index || inventory.NamespaceOf(meta) == w.Namespace() && isAbout(obj, w)) {
			node, _ := manifest.FromValue(obj) // API types always encode
			name := obj.GetObjectKind().GroupVersionKind().Kind + "/" + meta.GetName()
			adapted := workload.AdaptedOf(meta)
			if adapted != nil && i == v.Index {
				name = adapted.Kind + "/" + adapted.Resource
			} else if adapted != nil {
				name = "the operator's PodDisruptionBudget" // one may stand for several, so its name tells nothing
			}
			specs[name] = spec{i, onlyPlacement("", node.WithStrings(v.scope.StandIns)), adapted != nil}
		}
	}
	return specs
}

// placementFields lists, for a key, the fields under it that can bear on a verdict. Under any other key all fields do.
// The rest, such as a container's env or a pod's annotations, explains no change and may hold a secret.
var placementFields = map[string][]string{
	"": {"spec"},
	"spec": {
		// Of a workload:
		"replicas", "parallelism", "completions", "selector", "strategy", "updateStrategy", "podManagementPolicy",
		"minReadySeconds", "paused", "suspend", "template", "jobTemplate", "volumeClaimTemplates", "workloadRef",
		// Of a pod:
		workload.ConstraintsField, "affinity", "nodeName", "nodeSelector", "tolerations", "schedulerName",
		"schedulingGates", "priority", "priorityClassName", "runtimeClassName", "hostNetwork", "overhead", "resources",
		"resourceClaims", "containers", "initContainers", "volumes",
		// Of a PersistentVolumeClaim, a PodDisruptionBudget or an autoscaler:
		"accessModes", "storageClassName", "minAvailable", "maxUnavailable", "unhealthyPodEvictionPolicy",
		"scaleTargetRef", "minReplicas", "maxReplicas", "minReplicaCount", "maxReplicaCount", "idleReplicaCount",
	},
	"metadata":       {"name", "labels"},
	"containers":     {"name", "resources", "ports"},
	"initContainers": {"name", "resources", "ports", "restartPolicy"},
	"volumes":        {"name", "persistentVolumeClaim", "ephemeral"},
	"canary":         {"maxSurge", "maxUnavailable"},
	"blueGreen":      {"previewReplicaCount"},
}

// onlyPlacement returns a copy of the value under a key, without the fields that [placementFields] leaves out.
func onlyPlacement(key string, value *manifest.Node) *manifest.Node {
	kept := *value
	kept.Items, kept.Fields = nil, nil
	for _, item := range value.Items {
		kept.Items = append(kept.Items, onlyPlacement(key, item))
	}
	for _, f := range value.Fields {
		if allowed, isLimited := placementFields[key]; !isLimited || slices.Contains(allowed, f.Key.Text) {
			f.Value = onlyPlacement(f.Key.Text, f.Value)
			kept.Fields = append(kept.Fields, f)
		}
	}
	return &kept
}

func isAbout(obj runtime.Object, w workload.Workload) bool {
	if b, isBudget := obj.(*policyv1.PodDisruptionBudget); isBudget {
		return inventory.Selects(b, &inventory.Deployed{Workload: w}) || inventory.LooksMeantFor(b, &w)
	}
	return inventory.ReferredName(obj) == w.Meta.GetName()
}

// lineOf finds a path in the object that starts at a place.
func lineOf(disk *render.Files, at diag.Diagnostic, path fieldpath.Path) (file string, line int) {
	for _, o := range disk.Objects(at.File) {
		if o.Node.Line == at.Line {
			return at.File, o.Node.Locate(path, true).Line
		}
	}
	return at.File, at.Line
}

// editedSource guesses which edit has changed a workload that is built, since nothing tells which line gives a field.
// It takes the first edit to the nearest release that has any, and else the first edit to a file of the build.
func (c comparison) editedSource(then, now *render.Build) (file string, line int) {
	before, after := then.Chain(), now.Chain()
	for i := 0; i < min(len(before), len(after)) && before[i].Declared != nil && after[i].Declared != nil; i++ {
		paths := manifest.Differences(before[i].Declared.Node.Get("spec"), after[i].Declared.Node.Get("spec"), "spec")
		if len(paths) > 0 {
			file, at := after[i].Declared.Place(paths[0], true)
			return file, at.Line
		}
	}
	return c.firstEditedLine(now.Pieces)
}

// firstEditedLine returns the first place at which some files and folders differ from the base's. The file is "" if
// they do not, and the line is 0 for a file that is deleted.
func (c comparison) firstEditedLine(paths []string) (file string, line int) {
	filesIn := func(path string) []string {
		if names, err := c.files.List(path); err == nil {
			return names
		}
		return []string{path}
	}
	for _, path := range paths {
		for _, name := range filesIn(path) {
			before, _ := c.files.Read(c.revision.Then(name)) // a new file has no earlier text
			after, _ := c.files.Read(name)
			if !sameText(before, after) {
				start := udiff.Lines(string(before), string(after))[0].Start
				return name, 1 + strings.Count(string(before[:start]), "\n")
			}
		}
	}
	for _, path := range paths {
		for _, name := range filesIn(c.revision.Then(path)) {
			if today := c.revision.Today(name); c.files.IsFile(name) && !c.files.IsFile(today) {
				return today, 0
			}
		}
	}
	return "", 0
}
