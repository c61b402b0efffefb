package config

import (
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
)

// A Scope names what is judged together: a cluster, or a build or a folder
// that has a workload of the same name as another. It is empty for all the rest.
type Scope struct {
	Cluster string `json:"cluster,omitempty"`
	Build   string `json:"build,omitempty"`
}

// Found is the findings of one scope.
type Found struct {
	Scope
	Findings diag.List
}

// Merge joins the findings of each scope. One that several clusters share comes once, and each names its clusters.
func Merge(all []Found) (merged diag.List) {
	if len(all) == 1 {
		return all[0].Findings
	}
	clusters := map[diag.Diagnostic][]string{}
	for _, found := range all {
		for _, d := range found.Findings {
			if clusters[d] == nil {
				merged = append(merged, d)
			}
			clusters[d] = append(clusters[d], found.Cluster)
		}
	}
	for i, d := range merged {
		if names := clusters[d]; names[0] != "" {
			merged[i].Message += " (in cluster " + phrase.And(names) + ")"
		}
	}
	return merged
}
