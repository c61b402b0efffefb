package sim

// A Scene is where a workload's pods are at one moment of a simulation.
// Package verify gives one for each step of a failure's story, from which that story can be drawn.
type Scene struct {
	// Nodes are ordered by zone. Of a large zone, only the few that matter to the story have an entry of their own.
	Nodes []SceneNode
	// Pending pods have no node.
	Pending int
}

// A SceneNode is a node in a [Scene], with the number of the workload's pods on it.
type SceneNode struct {
	// Zone is empty if the node has no label for one.
	Name, Zone string
	// Others is above 0 for the entry that stands for all the other nodes of a zone. That entry has no name.
	Others             int
	IsDown, IsCordoned bool
	// Lost pods were on the node when it went down.
	Ready, NotReady, Terminating, Lost int
}
