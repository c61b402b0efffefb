// This file follows pkg/scheduler/framework/plugins/nodeports/node_ports.go.

package scheduler

import (
	"github.com/topospread/topospread/internal/model"
)

type nodePorts struct {
	passive
	template *model.Template
	clashes  *counter
}

func newNodePorts(f *framework) plugin {
	if len(f.template.Ports) == 0 {
		return nil
	}
	return &nodePorts{template: f.template, clashes: f.newCounter(model.EachNode)}
}

func (p *nodePorts) effectsOf(other *model.Template) []effect {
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
