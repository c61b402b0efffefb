package vela

import (
	"cmp"
	"slices"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
)

// The labels that KubeVela gives the pods of its built-in component types.
const (
	componentLabel   = "app.oam.dev/component"
	applicationLabel = "app.oam.dev/name"
	revisionLabel    = "app.oam.dev/revision"
)

var componentKinds = map[string]*workload.Kind{
	"webservice": workload.Deployment, "worker": workload.Deployment, "statefulset": workload.StatefulSet,
	"daemon": workload.DaemonSet, "task": workload.Job, "cron-task": workload.CronJob,
}

// builtInComponent makes the objects of a component of one of KubeVela's own types.
// It follows the definitions in vela-templates/definitions/internal/component.
func (r *renderer) builtInComponent() error {
	properties, path := r.component.Properties(), r.component.Path.Child("properties")
	switch kind := componentKinds[r.component.Type]; {
	case kind != nil:
		r.workload, r.isPartial = r.builtInWorkload(kind, properties), true
	case r.component.Type == "raw":
		r.workload, r.literal = properties, path
	case r.component.Type == "apply-object": // a workflow step
		r.workload, r.literal = properties.Get("value"), path.Child("value")
	case r.component.Type != "k8s-objects":
		return errNoDefinition
	case len(properties.Get("objects").Elements()) > 0:
		objects := properties.Get("objects").Items
		r.workload, r.literal = objects[0], path.Child("objects").Index(0)
		for i := 1; i < len(objects); i++ {
			r.others = append(r.others, output{object: objects[i], literal: path.Child("objects").Index(i)})
		}
	}
	return nil
}

// builtInWorkload returns a workload with only the fields that bear on placement.
func (r *renderer) builtInWorkload(kind *workload.Kind, properties *manifest.Node) *manifest.Node {
	name := manifest.NewString(r.component.Name)
	n := manifest.NewMap("apiVersion", manifest.NewString(kind.APIVersion())).
		With("kind", manifest.NewString(kind.Name))

	labels := manifest.NewMap(componentLabel, name).
		With(fieldpath.Path("").Child(applicationLabel), manifest.NewString(r.app.Name()))
	if r.component.Type != "worker" { // which has no such property
		labels = labels.Merged(properties.Get("labels"))
	}
	if properties.Get("addRevisionLabel").IsTrue() && kind.Group == "apps" && r.component.Type != "worker" {
		labels = labels.With(fieldpath.Path("").Child(revisionLabel), manifest.NewString(r.revision()))
	}
	n = n.With(kind.PodLabels(), labels)
	n = n.With(kind.PodSpec().Child("containers"), manifest.NewList(container(name, properties)))
	if volumes := claimedVolumes(properties); len(volumes) > 0 {
		n = n.With(kind.PodSpec().Child("volumes"), manifest.NewList(volumes...))
	}

	count := cmp.Or(properties.Get("count"), manifest.NewInt(1))
	switch kind {
	case workload.Job:
		n = n.With("metadata.name", manifest.NewString(r.app.Name()+"-"+r.component.Name))
		return n.With("spec.parallelism", count).With("spec.completions", count)
	case workload.CronJob:
		return n.With("spec.jobTemplate.spec.parallelism", count).With("spec.jobTemplate.spec.completions", count)
	}
	return n.With("spec.selector.matchLabels", manifest.NewMap(componentLabel, name))
}

func container(name, properties *manifest.Node) *manifest.Node {
	c := manifest.NewMap("name", name).With("image", cmp.Or(properties.Get("image"), manifest.NewString("")))
	if probe := properties.Get("readinessProbe"); probe != nil {
		c = c.With("readinessProbe", probe)
	}
	for _, resource := range []string{"cpu", "memory"} {
		if amount := properties.Get(resource); amount != nil {
			limit := cmp.Or(properties.Get("limit", resource), amount)
			c = c.With(fieldpath.Path("resources.requests").Child(resource), amount)
			c = c.With(fieldpath.Path("resources.limits").Child(resource), limit)
		}
	}
	return c
}

// claimedVolumes returns the volumes that tie a pod to a claim, from the current property and the deprecated one.
func claimedVolumes(properties *manifest.Node) (volumes []*manifest.Node) {
	current := properties.Get("volumeMounts", "pvc").Elements()
	deprecated := properties.Get("volumes").Elements()
	for _, mount := range slices.Concat(current, deprecated) {
		if claim := mount.Get("claimName"); claim != nil {
			volumes = append(volumes, mount.Only("name").With("persistentVolumeClaim.claimName", claim))
		}
	}
	return volumes
}
