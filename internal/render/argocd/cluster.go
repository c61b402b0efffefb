package argocd

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/evaluate"
)

const (
	inClusterName   = "in-cluster"
	inClusterServer = "https://kubernetes.default.svc"
	secretTypeLabel = "argocd.argoproj.io/secret-type"
)

// A cluster is one that a Secret makes known to Argo CD.
type cluster struct {
	name, server, project string
	// metadata has the Secret's labels and annotations.
	metadata *manifest.Node
	// isGiven says that the Secret stands in the project file.
	isGiven bool
}

// clustersIn returns the clusters whose Secrets can be read, in the order of their names.
func clustersIn(lookup render.Lookup) (clusters []cluster) {
	byName := map[string]cluster{}
	for _, secret := range lookup.All("Secret", secretTypeLabel) {
		if secret.Text("metadata", "labels", secretTypeLabel) != "cluster" {
			continue
		}
		data, _ := secret.Data() // the API server would refuse such a Secret, so there is no such cluster
		name, server := data["name"], data["server"]
		if server.Text != "" && !server.IsEncrypted && !name.IsEncrypted {
			metadata := secret.Node.Get("metadata").Only("labels", "annotations")
			byName[name.Text] = cluster{name.Text, server.Text, data["project"].Text, metadata, secret.IsGiven}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		clusters = append(clusters, byName[name])
	}
	return clusters
}

// clusterRows follows applicationset/generators/cluster.go.
//
// Few repositories have the Secrets of their clusters. So if the generator selects none of those in the input, it is
// taken to have others. So it is if the input has only that of Argo CD's own cluster, which is then followed as well.
func (g *generator) clusterRows(spec *manifest.Node) (rows []*manifest.Node, _ error) {
	selector, err := selectorOf(spec.Get("selector"))
	if err != nil {
		return nil, err
	}
	requirements := workload.Requirements(selector)
	selected := slices.DeleteFunc(slices.Clone(g.clusters), func(c cluster) bool {
		return !workload.Meets(flatten(c.metadata.Get("labels")), requirements...)
	})
	if len(selected) == 0 {
		return nil, noClusterSecret(selector)
	}
	if !slices.ContainsFunc(g.clusters, func(c cluster) bool { return c.isGiven || !isInCluster(c.server) }) {
		g.mayLack = noClusterSecret(selector)
	}
	hasOwnSecret := slices.ContainsFunc(selected, func(c cluster) bool { return isInCluster(c.server) })
	if len(requirements) == 0 && !hasOwnSecret {
		selected = append(selected, cluster{name: inClusterName, server: inClusterServer})
	}
	for _, c := range selected {
		text := manifest.NewString
		row := manifest.NewMap("name", text(c.name)).With("nameNormalized", text(evaluate.Normalize(c.name))).
			With("server", text(c.server)).With("project", text(c.project))
		if c.metadata != nil {
			row = row.With("metadata", c.metadata)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// noClusterSecret offers a Secret that has the labels which a selector asks for.
func noClusterSecret(selector *metav1.LabelSelector) render.Unseen {
	labels := map[string]string{}
	maps.Copy(labels, selector.MatchLabels)
	for _, e := range selector.MatchExpressions {
		if e.Operator == metav1.LabelSelectorOpExists {
			labels[e.Key] = "VALUE"
		} else if e.Operator == metav1.LabelSelectorOpIn && len(e.Values) > 0 {
			labels[e.Key] = e.Values[0]
		}
	}
	delete(labels, secretTypeLabel)
	pairs := []string{secretTypeLabel + ": cluster"}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, key+": "+strconv.Quote(labels[key]))
	}
	return render.Unseen{
		Reason: "the input lacks the Secrets of the clusters that its generator selects",
		Remedy: "for each such cluster, " + render.AddObject("Secret",
			"name: NAME, labels: {"+strings.Join(pairs, ", ")+"}", `stringData: {name: NAME, server: "https://NAME"}`),
	}
}
