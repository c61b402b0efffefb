package cli

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/topospread/topospread/internal/decode"
	"github.com/topospread/topospread/internal/files"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/rule"
	"github.com/topospread/topospread/internal/validation"
	"github.com/topospread/topospread/spread/diag"
)

// readObjects calls read on each object of the file that a flag names, in order, and reports the faults.
func (a *app) readObjects(path string, read func(*manifest.Document, manifest.Site) diag.List) (name string, err error) {
	if name, err = a.nameOf(path); err != nil {
		return "", err
	}
	r, err := a.open(name)
	if err != nil {
		return "", err
	}
	defer r.Close()
	var faults diag.List
	for doc, err := range manifest.Split(r) {
		if err != nil {
			return "", err
		}
		if doc.Parse(name); doc.Err != nil {
			faults = append(faults, doc.Err.Diagnostic(name))
		}
		for o := range manifest.Objects(doc.Root) {
			faults = append(faults, read(doc, manifest.Site{File: name, Object: o})...)
		}
	}
	return name, a.conclude([]files.Input{{Name: name}}, faults, nil)
}

// holdsNo reports a file that lacks what a flag needs.
func (a *app) holdsNo(name, what, advice string) error {
	return a.complain(nil, diag.List{{Rule: rule.Invalid, Severity: diag.Error, File: name, Message: fmt.Sprintf("the file holds no %s; %s", what, advice)}})
}

// loadCluster reads the output of kubectl get nodes, or of kubectl get nodes,pods.
func (a *app) loadCluster(path string) (nodes []corev1.Node, pods []corev1.Pod, err error) {
	name, err := a.readObjects(path, func(_ *manifest.Document, site manifest.Site) diag.List {
		var fault *decode.Fault
		switch site.Kind {
		case "Node":
			nodes = append(nodes, corev1.Node{})
			fault = decode.Into(site.Node, &nodes[len(nodes)-1], "annotations")
		case "Pod":
			pods = append(pods, corev1.Pod{})
			fault = decode.Into(site.Node, &pods[len(pods)-1], "annotations", "volumes")
		}
		if fault != nil {
			return invalid(site, "", *fault)
		}
		return nil
	})
	if err == nil && len(nodes) == 0 {
		err = a.holdsNo(name, "Node", "give the output of kubectl get nodes -o yaml")
	}
	return nodes, pods, err
}

// loadDefaults reads a KubeSchedulerConfiguration, bare or nested in another
// file. It returns the defaults of each profile that lists its own.
func (a *app) loadDefaults(path string) (map[string][]corev1.TopologySpreadConstraint, error) {
	var defaults map[string][]corev1.TopologySpreadConstraint
	name, err := a.readObjects(path, func(doc *manifest.Document, site manifest.Site) (faults diag.List) {
		for _, place := range decode.Search(doc, site) {
			if !place.IsScheduler {
				continue
			}
			if defaults == nil {
				defaults = map[string][]corev1.TopologySpreadConstraint{}
			}
			for _, p := range decode.Profiles(place.Value) {
				inList := append(p.Defaults.Explain(validation.CheckDefaults(p.Defaults.Constraints)), p.Defaults.ShapeFaults()...)
				faults = append(append(faults, invalid(place.Site, place.Path, p.Faults...)...), invalid(place.Site, place.Path.Join(p.Path), inList...)...)
				if _, again := defaults[p.SchedulerName]; again {
					faults = append(faults, invalid(place.Site, place.Path.Join(p.Path), decode.Fault{Message: "the file configures " + p.SchedulerName + " twice; give the one configuration in force"})...)
				}
				if p.Listed {
					defaults[p.SchedulerName] = p.Defaults.Constraints
				}
			}
		}
		return faults
	})
	if err == nil && defaults == nil {
		err = a.holdsNo(name, "KubeSchedulerConfiguration", "topospread export scheduler writes one")
	}
	return defaults, err
}
