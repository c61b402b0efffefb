package render

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Given is what the user has told of a cluster, beyond what the repository deploys to it.
type Given struct {
	// APIs are those that the cluster serves, as kubectl api-versions prints them.
	// If it is not nil, the cluster has no others but Kubernetes' own and those of the repository's CRDs.
	APIs []string
	// Objects are those that only the cluster has, such as a Secret that Terraform makes.
	Objects []Resource
	// Variables has values for those of Flux's variables that cannot be read.
	Variables map[string]string
}

// With returns what both say. Where they differ, the other wins.
func (g Given) With(other Given) Given {
	if other.APIs != nil {
		g.APIs = append(append([]string{}, g.APIs...), other.APIs...)
	}
	g.Objects = slices.Concat(g.Objects, other.Objects)
	variables := map[string]string{}
	maps.Copy(variables, g.Variables)
	maps.Copy(variables, other.Variables)
	g.Variables = variables
	return g
}

// A Datum is a value of a ConfigMap or a Secret.
type Datum struct {
	Text                  string
	IsEncrypted, IsSecret bool
}

// Data returns the values of a ConfigMap or a Secret by their keys.
func (o Resource) Data() (map[string]Datum, error) {
	data := map[string]Datum{}
	for _, field := range []string{"data", "stringData"} {
		for _, entry := range o.Node.Get(field).Entries() {
			d := Datum{Text: entry.Value.Scalar(), IsEncrypted: strings.HasPrefix(entry.Value.Scalar(), "ENC[")}
			if o.Kind == "Secret" && field == "data" && !d.IsEncrypted {
				decoded, err := base64.StdEncoding.DecodeString(d.Text)
				if err != nil {
					return nil, fmt.Errorf("the key %s of the Secret %s is not in base64", entry.Key.Text, o.Name())
				}
				// A generator may have taken a file that is encrypted as a whole.
				d = Datum{Text: string(decoded), IsEncrypted: strings.Contains(string(decoded), "ENC[AES256_GCM,")}
			}
			d.IsSecret = o.Kind == "Secret"
			data[entry.Key.Text] = d
		}
	}
	return data, nil
}

// DefinedAPIs returns those that a CustomResourceDefinition makes a cluster serve, and nil for another object.
func (o Resource) DefinedAPIs() (apis []string) {
	if o.Kind != "CustomResourceDefinition" {
		return nil
	}
	for _, version := range o.Node.Get("spec", "versions").Elements() {
		if version.Get("served").IsTrue() {
			groupVersion := o.Text("spec", "group") + "/" + version.Get("name").Scalar()
			apis = append(apis, groupVersion, groupVersion+"/"+o.Text("spec", "names", "kind"))
		}
	}
	return apis
}
