package actor_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/topospread/topospread/internal/model"
	"github.com/topospread/topospread/internal/model/actor"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/testkit/fixture"
)

func TestTies(t *testing.T) {
	const (
		deployment = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s, namespace: %[2]s}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s, tier: back}}
    spec: {%[3]s}
`
		plain  = `containers: [{name: main}]`
		port   = `containers: [{name: main, ports: [{containerPort: 80, hostPort: 80}]}]`
		claim  = plain + `, volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]`
		budget = `---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: back, namespace: shop}
spec: {maxUnavailable: 1, selector: {matchLabels: {tier: back}}}
`
	)
	constraint := func(fields string) string {
		return plain + `, topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, ` + fields + `}]`
	}
	avoidingDB := func(fields string) string {
		return plain + `, affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
      {topologyKey: zone, labelSelector: {matchLabels: {app: db}}, ` + fields + `}]}}`
	}
	for _, tc := range []struct {
		name, web, db, dbNamespace, more string
		sharesNodes, want                bool
	}{
		{name: "own selector", web: constraint(`labelSelector: {matchLabels: {app: web}}`), db: plain, dbNamespace: "shop"},
		{name: "empty selector", web: constraint(`labelSelector: {}`), db: plain, dbNamespace: "shop"},
		{name: "wide selector", web: constraint(`labelSelector: {matchLabels: {tier: back}}`), db: plain, dbNamespace: "shop", want: true},
		{name: "wide selector, other namespace", web: constraint(`labelSelector: {matchLabels: {tier: back}}`), db: plain, dbNamespace: "data"},
		{
			name: "wide selector and a revision key", db: plain, dbNamespace: "shop", want: true,
			web: constraint(`labelSelector: {matchLabels: {tier: back}}, matchLabelKeys: [pod-template-hash]`),
		},
		{
			name: "expression without values", db: plain, dbNamespace: "shop", want: true,
			web: constraint(`labelSelector: {matchExpressions: [{key: tier, operator: Exists}]}`),
		},
		{name: "anti-affinity", web: avoidingDB(``), db: plain, dbNamespace: "shop", want: true},
		{name: "anti-affinity, other namespace", web: avoidingDB(``), db: plain, dbNamespace: "data"},
		{name: "anti-affinity that names it", web: avoidingDB(`namespaces: [data]`), db: plain, dbNamespace: "data", want: true},
		{name: "anti-affinity in all namespaces", web: avoidingDB(`namespaceSelector: {}`), db: plain, dbNamespace: "data", want: true},
		{name: "budget", web: plain, db: plain, dbNamespace: "shop", more: budget, want: true},
		{name: "claim", web: claim, db: claim, dbNamespace: "shop", want: true},
		{name: "claim of the same name elsewhere", web: claim, db: claim, dbNamespace: "data"},
		{name: "host port", web: port, db: port, dbNamespace: "data", sharesNodes: true, want: true},
		{name: "host port on other nodes", web: port, db: port, dbNamespace: "data"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			text := fmt.Sprintf(deployment, "web", "shop", tc.web) + fmt.Sprintf(deployment, "db", tc.dbNamespace, tc.db) + tc.more
			inv := fixture.Must(inventory.New(fixture.Objects(t, []byte(text)), nil))(t)
			world := actor.New(actor.Config{Inventory: inv, Workloads: inv.Workloads, Nodes: model.NewNodes(nil)})
			ties := slices.DeleteFunc(world.Ties(), func(tie actor.Tie) bool { return tie.Kind == actor.ByHostPort && !tc.sharesNodes })
			if got := slices.ContainsFunc(ties, func(tie actor.Tie) bool { return tie.One != tie.Other }); got != tc.want {
				t.Errorf("ties are %v; want the two tied: %t", ties, tc.want)
			}
		})
	}
}
