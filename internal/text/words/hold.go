package words

// A Hold is a reason why suggest has found a cure, and does not write it.
type Hold struct {
	// ID is stable. Reason follows "since", and says what to do.
	ID, Reason string
}

// The reasons to hold a cure back.
var (
	HeldForUnknownCluster = Hold{
		"unknown-cluster",
		"it could leave pods Pending or unspread on some clusters, such as one without zone labels. " +
			"Name your cluster with --live, --nodes or --zones, or give --assume-zones",
	}
	HeldForMadeUpCluster = Hold{
		"made-up-cluster",
		"it weakens a constraint, and only made-up nodes speak for that. " +
			"Name your cluster with --live, --nodes or --zones",
	}
	HeldForUnseenVolumes = Hold{
		"unseen-volumes",
		"a hard constraint can leave a pod Pending for good if its volume exists already. " +
			"Show where the volumes are with --live",
	}
	HeldForUnreadyPods = Hold{
		"unready-pods", "pods are not ready in the cluster, which no constraint cures. Repair them, and ask again",
	}
	HeldForNoRoom = Hold{
		"no-room", "the other workloads can take the room that it needs. Add nodes, or lower requests",
	}
	HeldForTradeOff = Hold{
		"trade-off", "it makes another check worse. To accept that, give that check to --disable",
	}
)

// Holds lists them all.
var Holds = []Hold{
	HeldForUnknownCluster, HeldForMadeUpCluster, HeldForUnseenVolumes,
	HeldForUnreadyPods, HeldForNoRoom, HeldForTradeOff,
}
