package decode

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
)

// This file reads what says who calls whom. None of it bears on where pods go, so nothing in it is ever a fault:
// a value of the wrong shape is left out.

// Traffic decodes an object that leads to a Service, or a ConfigMap, which may name one. It returns nil for any other.
func Traffic(o manifest.Object) runtime.Object {
	if o.Kind == "ConfigMap" && Group(o) == "" {
		return settingsIn(o)
	}
	u := &unstructured.Unstructured{}
	if !workload.LeadsToService(Group(o), o.Kind) || json.Unmarshal(o.Node.AppendJSON(nil), &u.Object) != nil {
		return nil
	}
	u.SetAPIVersion(o.APIVersion)
	u.SetKind(o.Kind)
	return u
}

// settingsIn returns a ConfigMap with only the values that could be an address, and none of its files.
func settingsIn(o manifest.Object) *corev1.ConfigMap {
	const longest = 1 << 10
	configMap := &corev1.ConfigMap{Data: map[string]string{}}
	configMap.APIVersion, configMap.Kind = "v1", "ConfigMap"
	configMap.Name, configMap.Namespace = textAt(o.Node, "metadata", "name"), textAt(o.Node, "metadata", "namespace")
	for _, entry := range o.Node.Get("data").Entries() {
		if value := strings.TrimSpace(entry.Value.Scalar()); len(value) <= longest && !strings.Contains(value, "\n") {
			configMap.Data[strings.Clone(entry.Key.Text)] = strings.Clone(value)
		}
	}
	return configMap
}

// textAt returns a copy, so that the document's text can be freed.
func textAt(n *manifest.Node, keys ...string) string { return strings.Clone(n.Get(keys...).Scalar()) }

// portsOf returns the names and numbers of a Service's ports, or none if any number is not known.
func portsOf(service *manifest.Node) (ports []corev1.ServicePort) {
	for _, port := range service.Get("spec", "ports").Elements() {
		number, err := strconv.ParseUint(port.Get("port").Scalar(), 10, 16)
		if err != nil {
			return nil
		}
		ports = append(ports, corev1.ServicePort{Name: textAt(port, "name"), Port: int32(number)})
	}
	return ports
}

// addSettings gives decoded containers their variables and arguments, and an empty probe for each that is written.
func addSettings(containers []corev1.Container, written *manifest.Node) {
	if len(written.Elements()) != len(containers) {
		return
	}
	for i, n := range written.Elements() {
		c := &containers[i]
		c.Command, c.Args = textsOf(n.Get("command")), textsOf(n.Get("args"))
		for _, variable := range n.Get("env").Elements() {
			c.Env = append(c.Env, variableOf(variable))
		}
		for _, from := range n.Get("envFrom").Elements() {
			if name := textAt(from, "configMapRef", "name"); name != "" {
				source := &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}
				c.EnvFrom = append(c.EnvFrom, corev1.EnvFromSource{ConfigMapRef: source})
			}
		}
		if !n.Get("readinessProbe").IsUnset() {
			c.ReadinessProbe = &corev1.Probe{}
		}
		if !n.Get("startupProbe").IsUnset() {
			c.StartupProbe = &corev1.Probe{}
		}
	}
}

func textsOf(list *manifest.Node) (texts []string) {
	for _, item := range list.Elements() {
		texts = append(texts, textAt(item))
	}
	return texts
}

func variableOf(n *manifest.Node) corev1.EnvVar {
	variable := corev1.EnvVar{Name: textAt(n, "name"), Value: textAt(n, "value")}
	if ref := n.Get("valueFrom", "configMapKeyRef"); ref != nil {
		selector := &corev1.ConfigMapKeySelector{Key: textAt(ref, "key")}
		selector.Name = textAt(ref, "name")
		variable.ValueFrom = &corev1.EnvVarSource{ConfigMapKeyRef: selector}
	}
	if path := textAt(n, "valueFrom", "fieldRef", "fieldPath"); path != "" {
		variable.ValueFrom = &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: path}}
	}
	return variable
}
