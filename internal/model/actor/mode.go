package actor

// A Mode says which choices a world offers, and which differences its keys ignore.
// The zero value is a cluster as it really behaves.
type Mode struct {
	Scheduling Scheduling
	Joining    Joining
	OldPods    OldPods
	// HarmfulNodeSize is the size that a chooser which seeks harm gives to Karpenter's nodes. Roomy nodes, the default,
	// gather the pods. Snug nodes make the pods depend on further nodes.
	HarmfulNodeSize NodeSize
	HarmfulUpgrade  HarmfulUpgrade
	// UpgradesHavePromptPods spares a search the steps in which the pods of an upgrade start and stop. That is right
	// unless [World.StartOrderMatters], but its choices then replay in no simulation.
	UpgradesHavePromptPods bool
	// OthersHoldNodes lets any node stay cordoned in an upgrade of several at once, as the PodDisruptionBudget of a
	// workload outside this world could make it. Its choices replay in no simulation either.
	OthersHoldNodes bool
}

// A HarmfulUpgrade is the order in which a chooser that seeks harm drains several nodes at once.
type HarmfulUpgrade uint8

const (
	// ClosesZones drains the smallest zones, which gathers the pods in the others, and is then called off.
	ClosesZones HarmfulUpgrade = iota
	// SparesLastNodes drains all nodes but one in each zone in turn, which gathers the zone's pods on that one.
	SparesLastNodes
)

// Scheduling says which nodes a pod may get.
type Scheduling uint8

const (
	// BestScore gives a pod one of the nodes that score highest.
	BestScore Scheduling = iota
	// AnyFeasibleNode gives a pod any node that passes the filters. What holds then is guaranteed.
	AnyFeasibleNode
)

// Joining says when an autoscaled node may join.
type Joining uint8

const (
	// ForPendingPods lets a node join only for a Pending pod of this world.
	ForPendingPods Joining = iota
	// AtAnyTime also lets a node join before any pod is placed, as it would for the pods of another workload.
	AtAnyTime
)

// OldPods says what a key tells of the pods that a rollout replaces.
type OldPods uint8

const (
	// ByNode tells which node each old pod is on.
	ByNode OldPods = iota
	// ByCount tells only how many old pods are left. [World.FiltersIgnoreOldPods] says when that is enough.
	ByCount
)

// A NodeSize is one of the two extremes of the instance types that Karpenter may launch.
type NodeSize string

const (
	// Roomy nodes take any number of pods.
	Roomy NodeSize = "roomy"
	// Snug nodes take one pod beside those of DaemonSets.
	Snug NodeSize = "snug"
)
