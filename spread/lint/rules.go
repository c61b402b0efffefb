package lint

import (
	"slices"

	"github.com/topospread/topospread/internal/rule"
	"github.com/topospread/topospread/spread/diag"
)

// Rules returns the built-in rules.
func Rules() []Rule {
	public := slices.Clone(rules)
	for i, r := range public {
		public[i].Check = func(s *Subject) []Finding { return r.Check(s.complete()) }
	}
	return public
}

var rules = []Rule{{
	ID: rule.Invalid, Severity: diag.Error, Check: invalid,
	Summary: "Kubernetes refuses it",
	Doc: "The API server refuses the object, or accepts it and later refuses its pods, or kube-scheduler does not start. " +
		"This covers wrong types, unknown fields, a list at the wrong level, and fields that the chosen version of Kubernetes lacks. " +
		"Misspellings, missing quotes, a misplaced list and keys that are also in the selector can be fixed.",
}, {
	ID: rule.Placeholder, Severity: diag.Note, Check: placeholder,
	Summary: "A value is not known yet",
	Doc: "A value such as ${APP}, or a Terraform variable, is filled in later and so is not checked. " +
		"In the selector of a workload whose name and pod labels have no placeholder, it is taken for a leftover and is invalid.",
}, {
	ID: rule.SelectorMissing, Severity: diag.Warning, Check: each(selectorMissing),
	Summary: "There is no labelSelector",
	Doc: "The constraint counts no pods, so it spreads nothing. That is worse than no constraint, because the scheduler's defaults no longer apply. " +
		"The fix copies the workload's selector. Outside a workload it is a note, since charts and operators often fill the selector in.",
}, {
	ID: rule.SelectorEmpty, Severity: diag.Warning, Check: each(selectorEmpty),
	Summary: "The labelSelector is {}",
	Doc: "Elsewhere in Kubernetes {} selects everything, but here it counts no pods, unless matchLabelKeys adds a requirement. " +
		"The fix copies the workload's selector.",
}, {
	ID: "selector-mismatch", Severity: diag.Warning, Check: eachWithPods(selectorMismatch),
	Summary: "The selector misses the workload's own pods",
	Doc: "The pods do not count each other, so they are not spread, and the scheduler's defaults no longer apply. " +
		"Change the selector or the pods' labels. If kustomize adds the labels, lint its output.",
}, {
	ID: "selector-overlap", Severity: diag.Warning, Check: eachWithPods(selectorOverlap),
	Summary: "The selector also counts another workload's pods",
	Doc: "Only the sum of both workloads is spread, so each can gather in its own domain. Select a label that only these pods have. " +
		"If they are meant to spread together, ignore the rule on the object.",
}, {
	ID: "selector-other-namespace", Severity: diag.Note, Check: eachWithPods(otherNamespace),
	Summary: "A lone replica matches pods only in other namespaces",
	Doc:     "Only pods in the same namespace are counted. To keep copies in several namespaces apart, use pod anti-affinity that lists them.",
}, {
	ID: rule.LabelKeyAbsent, Severity: diag.Warning, Check: eachWithPods(labelKeyAbsent),
	Summary: "matchLabelKeys names a label that the pods never get",
	Doc:     "The key is ignored. Only a Deployment's pods get pod-template-hash. The fix removes that key elsewhere, and corrects a near miss of it.",
}, {
	ID: "label-key-per-pod", Severity: diag.Warning, Check: each(labelKeyPerPod),
	Summary: "matchLabelKeys names a label that differs for each pod",
	Doc:     "Each pod counts only itself, so nothing is spread. The fix removes the key.",
}, {
	ID: "statefulset-revision", Severity: diag.Warning, Check: eachWithPods(statefulSetRevision),
	Summary: "A StatefulSet counts only pods of the same revision",
	Doc: "A StatefulSet never surges, so it needs no revision key. With controller-revision-hash, an updated pod ignores its older peers " +
		"and can join one of them. The fix removes the key.",
}, {
	ID: "rollout-skew", Severity: diag.Warning, Check: eachWithPods(rolloutSkew),
	Summary: "A rolling Deployment counts its outgoing pods",
	Doc: "New pods are placed around old ones that are about to go, so a rollout can end above maxSkew, and nothing corrects that. " +
		"The fix adds pod-template-hash to matchLabelKeys. For a soft constraint it is a note.",
}, {
	ID: "topology-key-deprecated", Severity: diag.Warning, Check: each(keyDeprecated),
	Summary: "The topology key is deprecated",
	Doc:     "Newer nodes may lack the beta labels. The fix writes the current label.",
}, {
	ID: "topology-key-typo", Severity: diag.Warning, Check: each(keyTypo),
	Summary: "The topology key is a near miss of a standard label",
	Doc: "Kubernetes accepts any key. If no node has it, a hard constraint leaves every pod Pending, and a soft one does nothing. " +
		"The fix writes the standard label. A bare word such as zone may be your own label, so it is a note.",
}, {
	ID: "topology-key-malformed", Severity: diag.Warning, Check: each(keyMalformed),
	Summary: "The topology key cannot be a label",
	Doc:     "Kubernetes accepts it, but no node can ever have it.",
}, {
	ID: "same-key", Severity: diag.Note, Check: each(sameKey),
	Summary: "A hard and a soft entry share a key",
	Doc: "That is valid, but client-side kubectl apply and strategic merge patches match entries by topologyKey alone. " +
		"Without an error, they can change the wrong entry or remove both. Use server-side apply.",
}, {
	ID: "daemonset", Severity: diag.Warning, Check: whole(daemonSet),
	Summary: "A DaemonSet has constraints",
	Doc:     "Its pods are tied to their nodes, so a constraint can only keep one from running. The fix removes the list.",
}, {
	ID: "min-domains-affinity", Severity: diag.Warning, Check: eachWithPods(minDomainsAffinity),
	Summary: "minDomains is more than the node affinity allows",
	Doc:     "There can never be enough domains, so each takes at most maxSkew pods and the rest stay Pending.",
}, {
	ID: "anti-affinity-rollout", Severity: diag.Warning, Check: whole(antiAffinityRollout),
	Summary: "Required anti-affinity leaves no room for a rollout",
	Doc: "With no pod allowed to be unavailable, the default below four replicas, a rollout needs a free domain. " +
		"Set maxSurge to 0 and maxUnavailable to 1. Without the nodes it is a note, except for three or more replicas over zones.",
}, {
	ID: "outage-blocks", Severity: diag.Note, Check: eachWithPods(outageBlocks),
	Summary: "A drain or an outage leaves pods Pending",
	Doc: "A domain whose nodes are cordoned or unreachable counts as empty, which caps every other domain at maxSkew pods. " +
		"The fix sets nodeTaintsPolicy to Honor. An explicit Ignore is respected.",
}, {
	ID: "volume-skew", Severity: diag.Warning, Check: eachWithPods(volumeSkew),
	Summary: "A StatefulSet's volumes break its hard constraint",
	Doc:     "A pod must run where its volume is. The rule reads PersistentVolumes with a claimRef among the inputs.",
}, {
	ID: "topology-key-not-on-nodes", Severity: diag.Warning, Check: each(keyNotOnNodes),
	Summary: "Nodes lack the topology key (needs --nodes)",
	Doc:     "A hard constraint shuts such a node out. A soft one gives it the score 0 for all soft constraints.",
}, {
	ID: "single-domain", Severity: diag.Warning, Check: each(singleDomain),
	Summary: "All nodes are in one domain (needs --nodes)",
	Doc:     "The constraint is always met, and pods do not move when another domain appears.",
}, {
	ID: "min-domains-unmet", Severity: diag.Warning, Check: each(tooFewDomains),
	Summary: "There are fewer domains than minDomains (needs --nodes)",
	Doc:     "Each domain takes at most maxSkew pods. The rest stay Pending until an autoscaler, or you, add a domain.",
}, {
	ID: "tainted-domain", Severity: diag.Warning, Check: eachWithPods(taintedDomain),
	Summary: "Tainted nodes count as an empty domain (needs --nodes)",
	Doc: "A control-plane node, for example, caps every other node at maxSkew pods. The fix sets nodeTaintsPolicy to Honor. " +
		"While the replicas still fit, it is a note.",
}, {
	ID: "defaults-replaced", Severity: diag.Warning, Check: whole(defaultsReplaced),
	Summary: "A list drops a default constraint (needs --defaults)",
	Doc:     "The scheduler's defaults apply only to pods with no constraints at all. For a soft default it is a note.",
}, {
	ID: "defaults-skipped", Severity: diag.Warning, Check: whole(defaultsSkipped),
	Summary: "The defaults do not reach a parallel Job (needs --defaults)",
	Doc:     "The scheduler derives a default's selector from a pod's ReplicaSet, StatefulSet or Services. A Job's pods usually have none.",
}, {
	ID: "defaults-ineffective", Severity: diag.Warning, Check: each(defaultsIgnore),
	Summary: "A field of a default constraint has no effect",
	Doc:     "kube-scheduler ignores matchLabelKeys in its defaults, and does not validate minDomains or the node policies.",
}, {
	ID: "required-key", Severity: diag.Warning, Check: whole(requiredKey),
	Summary: "A replicated workload lacks a required key (needs --require-key)",
	Doc:     "For a team's own policy. A workload that states one replica is exempt; one that states none is taken to be autoscaled.",
}}
