package source

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/internal/kube/validation"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/model/scheduler"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// A Dump is what kubectl get has printed of a cluster.
type Dump struct {
	Nodes []corev1.Node
	Pods  []corev1.Pod
	// Related are its volumes, budgets and other objects that bear on where pods go.
	Related []runtime.Object
}

// Profiles is what a scheduler's configuration says, by scheduler name.
type Profiles struct {
	// Defaults are the default constraints of each profile that lists its own.
	Defaults map[string][]corev1.TopologySpreadConstraint
	Plugins  map[string]scheduler.Plugins
}

// once reads the file at a path, unless that is "" or it has been read. Several clusters may share one that is a pipe.
func once[T any](r *Reader, done map[string]T, path string, read func(Input) (T, error)) (T, error) {
	if value, isDone := done[path]; isDone || path == "" {
		return value, nil
	}
	in, err := r.File(path)
	if err != nil {
		return done[path], err
	}
	value, err := read(in)
	if err == nil {
		done[path] = value
	}
	return value, err
}

// ReadDump reads the output of kubectl get nodes, or of kubectl get nodes,pods and more.
// Without withPods it passes over the pods. The path "" gives an empty dump.
// A file is read once, so a run must always give the same withPods.
func (r *Reader) ReadDump(path string, withPods bool) (Dump, error) {
	return once(r, r.dumps, path, func(in Input) (Dump, error) { return r.readDump(in, withPods) })
}

func (r *Reader) readDump(in Input, withPods bool) (Dump, error) {
	var dump Dump
	var pods []*corev1.Pod // growing a list of the pods themselves would copy them many times
	err := r.eachOfDump(in, withPods, func(obj runtime.Object) {
		switch typed := obj.(type) {
		case *corev1.Node:
			dump.Nodes = append(dump.Nodes, *typed)
		case *corev1.Pod:
			pods = append(pods, typed)
		default:
			dump.Related = append(dump.Related, obj)
		}
	})
	dump.Pods = make([]corev1.Pod, len(pods))
	for i := range pods {
		dump.Pods[i] = *pods[i]
		pods[i] = nil // so that it can be freed
	}
	return dump, err
}

// eachOfDump is like [Reader.ReadDump], but holds only a few objects at a time. It fails if there is no Node.
func (r *Reader) eachOfDump(in Input, withPods bool, each func(runtime.Object)) error {
	var faults diag.List
	nodes := 0
	syntax, err := Scan[decoded]{
		Work: func(doc *Document) (d decoded) {
			for _, o := range doc.Objects {
				if o.Workload == workload.Pod && withPods {
					d.add(runningPod(o))
				} else if o.Workload == nil {
					d.add(related(o))
				}
			}
			return d
		},
		Each: func(_ *Document, d *decoded) {
			for _, obj := range d.objects {
				if HasNodes([]runtime.Object{obj}) {
					nodes++
				}
				each(obj)
			}
			faults = append(faults, d.faults...)
			*d = decoded{}
		},
	}.runUncounted(r, in)
	faults = append(syntax, faults...)
	if err == nil && len(faults) == 0 && nodes == 0 {
		const advice = "give the output of kubectl get nodes -o yaml, or of kubectl get nodes,pods -A -o json"
		return holdsNo(in, "Node", advice)
	}
	return cmp.Or(err, faults.Err())
}

// runUncounted scans a file that describes the cluster, and so is no part of the account.
func (s Scan[T]) runUncounted(r *Reader, inputs ...Input) (diag.List, error) {
	return s.Run(r.Uncounted(), inputs)
}

func holdsNo(in Input, what, advice string) error {
	message := fmt.Sprintf("the file holds no %s; %s", what, advice)
	return diag.List{{Rule: rule.Invalid, Severity: diag.Error, File: in.Name, Message: message}}
}

// ReadProfiles reads a KubeSchedulerConfiguration, bare or nested in another file. The path "" gives none.
func (r *Reader) ReadProfiles(path string) (Profiles, error) {
	return once(r, r.profiles, path, r.readProfiles)
}

func (r *Reader) readProfiles(in Input) (Profiles, error) {
	var configurations []decode.Place
	faults, err := Scan[[]decode.Place]{
		Work: func(doc *Document) (found []decode.Place) {
			for _, o := range doc.Objects {
				found = append(found, decode.Search(doc.Document, o.Site)...)
			}
			return slices.DeleteFunc(found, func(place decode.Place) bool { return !place.IsScheduler })
		},
		Each: func(_ *Document, found *[]decode.Place) { configurations = append(configurations, *found...) },
	}.runUncounted(r, in)

	defaults := map[string][]corev1.TopologySpreadConstraint{}
	plugins := map[string]scheduler.Plugins{}
	for _, place := range configurations {
		maps.Copy(plugins, decode.Plugins(place.Value))
		for _, p := range decode.Profiles(place.Value) {
			inList := p.Defaults.Explain(validation.CheckDefaults(p.Defaults.Constraints))
			inList = append(inList, p.Defaults.ShapeFaults()...)
			if _, again := defaults[p.SchedulerName]; again {
				message := "the file configures " + p.SchedulerName + " twice; give the one configuration in force"
				inList = append(inList, decode.Fault{Message: message})
			}
			faults = append(faults, decode.Invalid(place.Site, place.Path, p.Faults...)...)
			faults = append(faults, decode.Invalid(place.Site, place.Path.Join(p.Path), inList...)...)
			if p.Listed {
				defaults[p.SchedulerName] = p.Defaults.Constraints
			}
		}
	}
	if err == nil && len(faults) == 0 && len(configurations) == 0 {
		return Profiles{}, holdsNo(in, "KubeSchedulerConfiguration", "topospread export scheduler writes one")
	}
	return Profiles{defaults, plugins}, cmp.Or(err, faults.Err())
}

// ReadServices reads the inputs ahead of another scan, which reports their faults.
func (r *Reader) ReadServices(inputs []Input) (services []corev1.Service, err error) {
	if err := r.Keep(inputs); err != nil {
		return nil, err
	}
	_, _ = Scan[decoded]{
		Work: func(doc *Document) (d decoded) {
			for o := range doc.Deployed() {
				if o.Kind == "Service" {
					d.add(related(o))
				}
			}
			return d
		},
		Each: func(_ *Document, d *decoded) {
			for _, obj := range d.objects {
				services = append(services, *obj.(*corev1.Service))
			}
		},
	}.runUncounted(r, inputs...)
	return services, nil
}

// Running yields the objects of a dump, without the pods of other namespaces if one is given.
// It sets *err when it ends.
func (r *Reader) Running(in Input, namespace string, err *error) iter.Seq[runtime.Object] {
	return func(yield func(runtime.Object) bool) {
		wanted := true
		*err = r.eachOfDump(in, true, func(obj runtime.Object) {
			pod, isPod := obj.(*corev1.Pod)
			if !isPod || namespace == "" || namespace == cmp.Or(pod.Namespace, "default") {
				wanted = wanted && yield(obj)
			}
		})
	}
}
