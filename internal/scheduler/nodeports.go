package scheduler

import (
	"github.com/topospread/topospread/internal/cluster"
)

type nodePorts struct {
	passive
	template *cluster.Template
	clashes  *counter
}

func newNodePorts(f *framework) plugin {
	if len(f.template.Ports) == 0 {
		return nil
	}
	return &nodePorts{template: f.template, clashes: f.newCounter(cluster.EachNode)}
}

func (p *nodePorts) effectsOf(other *cluster.Template) []effect {
	if !p.template.SharesPort(other) {
		return nil
	}
	return []effect{{p.clashes, 1}}
}

func (p *nodePorts) filter(node int) Refusal {
	if p.clashes.at(node) > 0 {
		return PortTaken
	}
	return None
}
