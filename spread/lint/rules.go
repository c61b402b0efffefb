package lint

import (
	"slices"

	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// Rules returns the built-in rules.
func Rules() []Rule {
	public := slices.Clone(rules)
	for i, r := range public {
		public[i].Check = func(s *Subject) []Finding {
			s = s.complete()
			if !r.appliesTo(s) {
				return nil
			}
			return r.Check(s)
		}
	}
	return public
}

var rules = []Rule{{
	ID: rule.Invalid, Severity: diag.Error, Scope: ValueScope, Check: invalid,
	Summary: "Kubernetes refuses it",
	Doc: "The API server refuses the object, or accepts it and later refuses its pods, or kube-scheduler does not " +
		"start. This covers wrong types, unknown fields, a list at the wrong level, and fields that the chosen " +
		"version of Kubernetes lacks. " +
		"Slips of one letter, missing quotes, a misplaced list and keys that are also in the selector can be fixed.",
}, {
	ID: rule.Placeholder, Severity: diag.Note, Scope: ValueScope, Check: placeholder,
	Summary: "A value is not known yet",
	Doc: "A value such as ${APP}, or a Terraform variable, is filled in later and so is not checked. " +
		"In the selector of a workload whose name and pod labels have no placeholder, " +
		"it is taken for a leftover and is invalid.",
}, {
	ID: rule.SelectorMissing, Severity: diag.Warning,
	Check:   alsoInAntiAffinity(perConstraint(selectorMissing), termSelectorMissing),
	Summary: "There is no labelSelector",
	Doc: "The constraint counts no pods, so it spreads nothing. That is worse than no constraint, because the " +
		"scheduler's defaults no longer apply. The fix copies the workload's selector, after which a hard " +
		"constraint can keep pods Pending. Outside a workload it is a note, since charts and operators often fill " +
		"the selector in. A term of pod anti-affinity without a selector keeps no pods apart.",
}, {
	ID: rule.SelectorEmpty, Severity: diag.Warning, Check: perConstraint(selectorEmpty),
	Summary: "The labelSelector is {}",
	Doc: "Elsewhere in Kubernetes {} selects everything. Here it counts no pods from 1.27 to 1.37, and every pod in " +
		"the namespace in other versions, unless matchLabelKeys adds a requirement. The fix copies the workload's " +
		"selector, after which a hard constraint can keep pods Pending.",
}, {
	ID: rule.SelectorNegative, Severity: diag.Warning, Check: perConstraint(selectorNegative),
	Summary: "The selector only excludes pods",
	Doc: "With only NotIn and DoesNotExist, it counts the pods of every workload in the namespace. Their sum is " +
		"spread, and this workload's own pods can all gather in one domain. Add the pods' own labels to it.",
}, {
	ID: "selector-mismatch", Severity: diag.Warning, Scope: WorkloadScope,
	Check:   alsoInAntiAffinity(perConstraint(selectorMismatch), termSelectorMismatch),
	Summary: "The selector misses the workload's own pods",
	Doc: "The pods do not count each other, so they are not spread, and the scheduler's defaults no longer apply. " +
		"Change the selector or the pods' labels, after which a hard constraint can keep pods Pending. If " +
		"kustomize adds the labels, lint its output. For pod anti-affinity that matches no pod in the input, " +
		"it is a warning if the selector is a near miss of the pods' own labels, and else a note.",
}, {
	ID: "selector-overlap", Severity: diag.Warning, Scope: WorkloadScope,
	Check:   alsoInAntiAffinity(perConstraint(selectorOverlap), termSelectorOverlap),
	Summary: "The selector also counts another workload's pods",
	Doc: "Only the sum of both workloads is spread, so each can gather in its own domain. Select a label that only " +
		"these pods have; the two may then share a domain. If they are meant to spread together, ignore the rule " +
		"on the object. Required pod anti-affinity that is too wide can leave the other workload's pods Pending.",
}, {
	ID: "selector-other-namespace", Severity: diag.Note, Scope: WorkloadScope, Check: perConstraint(otherNamespace),
	Summary: "A lone replica matches pods only in other namespaces",
	Doc: "Only pods in the same namespace are counted. " +
		"To keep copies in several namespaces apart, use pod anti-affinity that lists them.",
}, {
	ID: rule.LabelKeyAbsent, Severity: diag.Warning, Scope: WorkloadScope, Check: perConstraint(labelKeyAbsent),
	Summary: "matchLabelKeys names a label that the pods never get",
	Doc: "The key is ignored. Only a Deployment's pods get pod-template-hash, and an Argo Rollout's get rollouts-" +
		"pod-template-hash. The fix writes the right one of the two, removes the key from other kinds, and " +
		"corrects a slip of one letter. The cost of such a key is under rollout-skew.",
}, {
	ID: "label-key-per-pod", Severity: diag.Warning, Check: perConstraint(labelKeyPerPod),
	Summary: "matchLabelKeys names a label that differs for each pod",
	Doc: "Each pod counts only itself, so nothing is spread. The fix removes the key, after which a hard constraint " +
		"can keep pods Pending.",
}, {
	ID: "statefulset-revision", Severity: diag.Warning, Scope: WorkloadScope, Check: perConstraint(statefulSetRevision),
	Summary: "A StatefulSet counts only pods of the same revision",
	Doc: "A StatefulSet never surges, so old and new pods can count together. With controller-revision-hash, " +
		"an updated pod " +
		"ignores its older peers and can join one of them. The fix removes the key. A pod that its volume holds in " +
		"a crowded domain can then stay Pending.",
}, {
	ID: "rollout-skew", Severity: diag.Warning, Scope: WorkloadScope, Check: perConstraint(rolloutSkew),
	Summary: "A rollout counts its outgoing pods",
	Doc: "New pods are placed around old ones that are about to go, so a rollout can end above maxSkew, and nothing " +
		"corrects that. The fix adds pod-template-hash to matchLabelKeys. The cost is that old and new pods " +
		"together can be skewed while the rollout lasts. There is no fix if the selector is wider than the " +
		"workload's own, since other workloads would no longer count, or beside required anti-affinity, with which " +
		"the rollout could stall. For a soft constraint it is a note.",
}, {
	ID: "topology-key-deprecated", Severity: diag.Warning, Scope: ValueScope,
	Check:   alsoInAntiAffinity(perConstraint(keyDeprecated), termKeyDeprecated),
	Summary: "The topology key is deprecated",
	Doc: "Newer nodes may lack the beta labels. The fix writes the current label, which nodes older than Kubernetes " +
		"1.17 lack. In pod anti-affinity there is no fix.",
}, {
	ID: "topology-key-typo", Severity: diag.Warning, Scope: ValueScope,
	Check:   alsoInAntiAffinity(perConstraint(keyTypo), termKeyTypo),
	Summary: "The topology key is a near miss of a standard label",
	Doc: "Kubernetes accepts any key. If no node has it, a hard constraint leaves every pod Pending, and a soft one " +
		"does nothing. The label may be your own, so only a mistake in case is fixed. For a bare word such as zone " +
		"it is a note. Pod anti-affinity with such a key keeps no pods apart.",
}, {
	ID: "topology-key-malformed", Severity: diag.Warning, Scope: ValueScope, Check: perConstraint(keyMalformed),
	Summary: "The topology key cannot be a label",
	Doc:     "Kubernetes accepts it, but no node can ever have it.",
}, {
	ID: rule.SameKey, Severity: diag.Note, Check: perConstraint(sameKey),
	Summary: "A hard and a soft entry share a key",
	Doc: "That is valid, but client-side kubectl apply and strategic merge patches match entries by topologyKey " +
		"alone. Without an error, they can change the wrong entry or remove both. Use server-side apply.",
}, {
	ID: "daemonset", Severity: diag.Warning, Scope: WorkloadScope, Check: perSubject(daemonSet),
	Summary: "A DaemonSet has constraints",
	Doc: "Its pods are tied to their nodes, so a constraint can only keep one from running. " +
		"The fix removes the list.",
}, {
	ID: "domain-pinned", Severity: diag.Warning, Scope: WorkloadScope, Check: perConstraint(domainPinned),
	Summary: "The node selector allows only one domain of the key",
	Doc: "The constraint has nothing to choose from, so all pods share that domain. Allow more domains, and give up " +
		"whatever the selector was for, or remove the constraint.",
}, {
	ID: "max-skew-allows-all", Severity: diag.Warning, Scope: WorkloadScope, Check: perConstraint(maxSkewAllowsAll),
	Summary: "maxSkew allows all replicas in one domain",
	Doc: "A hard constraint only filters nodes, and with no more replicas than maxSkew it never does. It also turns " +
		"off the scheduler's defaults. Lower maxSkew; a pod then waits if its domain has no room.",
}, {
	ID: "node-affinity-ignored", Severity: diag.Warning, Scope: WorkloadScope,
	Check:   perConstraint(nodeAffinityIgnored),
	Summary: "nodeAffinityPolicy is Ignore, against a node selector",
	Doc: "A domain that the pods may not use counts as empty, which caps every other at maxSkew pods. Remove the " +
		"field; pods on the nodes that are ruled out then no longer count. It is a note while the replicas fit, or " +
		"if it is not known that a whole domain is ruled out.",
}, {
	ID: "affinity-conflict", Severity: diag.Warning, Scope: WorkloadScope, Check: perConstraint(affinityConflict),
	Summary: "Required pod affinity works against the constraint",
	Doc: "The pods must share a domain with each other, so a hard constraint leaves all but maxSkew of them " +
		"Pending, and a soft one does nothing. Make the affinity preferred, and accept that the pods may be apart, " +
		"or remove the constraint.",
}, {
	ID: "shared-volume", Severity: diag.Warning, Scope: WorkloadScope, Check: perSubject(sharedVolume),
	Summary: "Replicas share a ReadWriteOnce claim",
	Doc: "The volume is attached to one node, so a pod on any other never starts; with ReadWriteOncePod only one " +
		"pod runs. Use a StatefulSet's volumeClaimTemplates, where each pod has its own data, or storage that is " +
		"ReadWriteMany. The rule needs the claim among the inputs.",
}, {
	ID: "min-domains-affinity", Severity: diag.Warning, Scope: WorkloadScope, Check: perConstraint(minDomainsAffinity),
	Summary: "minDomains is more than the node affinity allows",
	Doc:     "There can never be enough domains, so each takes at most maxSkew pods and the rest stay Pending.",
}, {
	ID: "anti-affinity-rollout", Severity: diag.Warning, Scope: WorkloadScope, Check: perSubject(antiAffinityRollout),
	Summary: "Required anti-affinity leaves no room for a rollout",
	Doc: "With no pod allowed to be unavailable, the default below four replicas, a rollout needs a free domain. " +
		"Set maxSurge to 0 and maxUnavailable to 1; one pod fewer then runs during a rollout. Without the nodes it " +
		"is a note, except for three or more replicas over zones.",
}, {
	ID: "budget-selects-nothing", Severity: diag.Warning, Scope: BudgetScope, Check: perSubject(budgetSelectsNothing),
	Summary: "A PodDisruptionBudget selects no pod",
	Doc: "Kubernetes accepts it, and drains then evict every pod at once. The pods may be an operator's, so it is " +
		"reported only if the selector is missing, or if a workload without a budget has its name or nearly its " +
		"labels.",
}, {
	ID: "budget-holds-unready", Severity: diag.Note, Scope: BudgetScope, Check: perSubject(budgetHoldsUnready),
	Summary: "A PodDisruptionBudget keeps pods that are not ready",
	Doc: "While too few pods are ready, it refuses to evict even those that crash, so their nodes cannot be drained. " +
		"Set unhealthyPodEvictionPolicy to AlwaysAllow; a pod that is still starting may then be evicted too. " +
		"An explicit IfHealthyBudget is respected.",
}, {
	ID: "replicas-under-autoscaler", Severity: diag.Warning, Scope: WorkloadScope,
	Check:   perSubject(replicasUnderAutoscaler),
	Summary: "A workload states replicas beside an autoscaler",
	Doc: "Each apply puts the stated count back, and pods go until the autoscaler next looks. Remove the field. " +
		"If kubectl apply has set it before, first take it out with kubectl apply edit-last-applied, or the next " +
		"apply scales to one replica. Within the autoscaler's range it is a note. Ignore the rule if Argo CD has " +
		"RespectIgnoreDifferences for the field, or a Flux Kustomization ignores it.",
}, {
	ID: rule.OutageBlocks, Severity: diag.Note, Scope: WorkloadScope, Check: perConstraint(outageBlocks),
	Summary: "A drain or an outage leaves pods Pending",
	Doc: "A domain whose nodes are cordoned or unreachable counts as empty, which caps every other domain at " +
		"maxSkew pods. The fix sets nodeTaintsPolicy to Honor. The cost is that pods which start while all of a " +
		"domain's nodes are tainted, as new nodes are for a while, go to the other domains and stay there. There " +
		"is no fix beside minDomains or volumes, and an explicit Ignore is respected. --fix makes it only for given " +
		"nodes that stay, or where a repaired selector would otherwise block replacements.",
}, {
	ID: "volume-skew", Severity: diag.Warning, Scope: WorkloadScope, Check: perConstraint(volumeSkew),
	Summary: "A StatefulSet's volumes break its hard constraint",
	Doc: "A pod must run where its volume is. The rule reads the PersistentVolumes among the inputs, and matches " +
		"their node affinity against the nodes if those are given. With ScheduleAnyway the pod runs, but the skew " +
		"stays.",
}, {
	ID: "topology-key-not-on-nodes", Severity: diag.Warning, Scope: ValueScope, Check: perConstraint(keyNotOnNodes),
	Summary: "Nodes lack the topology key (needs --nodes)",
	Doc:     "A hard constraint shuts such a node out. A soft one gives it the score 0 for all soft constraints.",
}, {
	ID: "single-domain", Severity: diag.Warning, Check: perConstraint(singleDomain),
	Summary: "All nodes are in one domain (needs --nodes)",
	Doc: "The constraint is always met, and pods do not move when another domain appears. With minDomains, pods " +
		"stay Pending until one does.",
}, {
	ID: "min-domains-unmet", Severity: diag.Warning, Check: perConstraint(tooFewDomains),
	Summary: "There are fewer domains than minDomains (needs --nodes)",
	Doc:     "Each domain takes at most maxSkew pods. The rest stay Pending until an autoscaler, or you, add a domain.",
}, {
	ID: rule.TaintedDomain, Severity: diag.Warning, Scope: WorkloadScope, Check: perConstraint(taintedDomain),
	Summary: "Tainted nodes count as an empty domain (needs --nodes)",
	Doc: "A control-plane node, for example, caps every other node at maxSkew pods. The fix sets nodeTaintsPolicy " +
		"to Honor, at the cost that is given under outage-blocks, and only if two domains remain. While the " +
		"replicas still fit, it is a note.",
}, {
	ID: "defaults-replaced", Severity: diag.Warning, Scope: WorkloadScope, Check: perSubject(defaultsReplaced),
	Summary: "A list drops a default constraint (needs --defaults)",
	Doc:     "The scheduler's defaults apply only to pods with no constraints at all. For a soft default it is a note.",
}, {
	ID: "defaults-skipped", Severity: diag.Warning, Scope: WorkloadScope, Check: perSubject(defaultsSkipped),
	Summary: "The defaults do not reach a parallel Job (needs --defaults)",
	Doc: "The scheduler derives a default's selector from a pod's ReplicaSet, StatefulSet or Services. " +
		"A Job's pods usually have none.",
}, {
	ID: "defaults-ineffective", Severity: diag.Warning, Check: perConstraint(defaultsIneffective),
	Summary: "A field of a default constraint has no effect",
	Doc: "kube-scheduler ignores matchLabelKeys in its defaults, " +
		"and does not validate minDomains or the node policies.",
}, {
	ID: "required-key", Severity: diag.Warning, Scope: WorkloadScope, Check: perSubject(requiredKey),
	Summary: "A replicated workload lacks a required key (needs --require-key)",
	Doc: "For a team's own policy. Required anti-affinity on the key will do; a constraint that limits nothing will " +
		"not. A workload that states one replica is exempt unless an autoscaler adds more, and one that states " +
		"none is taken to be autoscaled.",
}}
