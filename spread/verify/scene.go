package verify

import "github.com/topospread/topospread/internal/check"

// A Scene is where a workload's pods are at one moment of a failure's story. For the checks of survival, it also has
// the pods of the workloads that count as one application with it.
type Scene struct {
	// Nodes are ordered by zone. Of a large zone, only the few that matter to the story have an entry of their own.
	Nodes []SceneNode
	// Pending pods have no node.
	Pending int
}

// A SceneNode is a node in a [Scene], with the number of the workload's pods on it.
type SceneNode struct {
	// Zone is the value of the label [Options.DomainKey], if the node has it.
	Name, Zone string
	// Others is above 0 for the entry that stands for all the other nodes of a zone. That entry has no name.
	Others             int
	IsDown, IsCordoned bool
	// Lost pods were on the node when it went down.
	Ready, NotReady, Terminating, Lost int
}

func scenesOf(f *check.Failure) (scenes []Scene) {
	for _, scene := range f.Scenes {
		nodes := make([]SceneNode, len(scene.Nodes))
		for i, node := range scene.Nodes {
			nodes[i] = SceneNode(node)
		}
		scenes = append(scenes, Scene{Nodes: nodes, Pending: scene.Pending})
	}
	return scenes
}
