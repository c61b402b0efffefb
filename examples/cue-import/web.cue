package platform

import "github.com/topospread/topospread/schema"

spreading: schema.#Render & {
	constraints: [for key in ["topology.kubernetes.io/zone", "kubernetes.io/hostname"] {
		maxSkew:     1
		topologyKey: key
		labelSelector: matchLabels: app: "web"
	}]
}
