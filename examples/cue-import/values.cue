package platform

import "github.com/topospread/topospread/schema"

values: topologySpreadConstraints: schema.#Constraints & [
	{maxSkew: 1, topologyKey: "kubernetes.io/hostname", whenUnsatisfiable: "ScheduleAnyway"},
]

// The values cannot know the workload's selector, so it is filled in here.
web: (schema.#WithSelector & {input: values.topologySpreadConstraints, selector: matchLabels: app: "web"}).constraints

database: (schema.#RequireZones & {kind: "StatefulSet", selector: matchLabels: app: "db"}).constraints
databaseBudget: schema.#Budget & {metadata: name: "db", spec: selector: matchLabels: app: "db"}
