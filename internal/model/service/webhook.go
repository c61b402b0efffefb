package service

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/topospread/topospread/internal/kube/workload"
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/phrase"
)

// A Webhook is one entry of a MutatingWebhookConfiguration or a ValidatingWebhookConfiguration.
type Webhook struct {
	admissionv1.ValidatingWebhook
	// Configuration is the Kind/name of its object, Index that object's in the input, and Position its own in there.
	Configuration   string
	Index, Position int

	servers []*Node
}

// A Deadlock is a webhook that must admit a workload's pods, and that cannot answer while the workload is down.
type Deadlock struct {
	*Webhook
	// Through is the workload that serves the webhook, if the circle leads through another one.
	Through *Node
	// Doubt names what the input does not show, and could break the circle. It is empty if the deadlock is certain.
	Doubt string
}

// SelectorWithout returns the webhook's namespaceSelector with one namespace left out.
func (h *Webhook) SelectorWithout(namespace string) metav1.LabelSelector {
	selector := ptr.Deref(h.NamespaceSelector.DeepCopy(), metav1.LabelSelector{})
	selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{
		Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: []string{namespace},
	})
	return selector
}

// refusesPodsWhenDown follows the API server's pkg/admission/plugin/webhook/predicates/rules/rules.go,
// in which "pods/*" also matches the pod itself.
func (h *Webhook) refusesPodsWhenDown() bool {
	failsClosed := ptr.Deref(h.FailurePolicy, admissionv1.Fail) == admissionv1.Fail
	return failsClosed && slices.ContainsFunc(h.Rules, func(rule admissionv1.RuleWithOperations) bool {
		return hasAny(rule.Operations, admissionv1.Create, admissionv1.OperationAll) &&
			hasAny(rule.APIGroups, "", "*") && hasAny(rule.APIVersions, "v1", "*") &&
			hasAny(rule.Resources, "pods", "pods/*", "*", "*/*") &&
			ptr.Deref(rule.Scope, admissionv1.AllScopes) != admissionv1.ClusterScope
	})
}

func hasAny[T comparable](list []T, wanted ...T) bool {
	return slices.ContainsFunc(wanted, func(item T) bool { return slices.Contains(list, item) })
}

// matches reports whether the selectors take in a workload's pods. doubt names what could still leave them out.
func (h *Webhook) matches(inv *inventory.Inventory, node *Node) (isMatch bool, doubt string) {
	namespaceLabels, isKnown := inv.NamespaceLabels(node.Namespace())
	ofNamespace := workload.Requirements(h.NamespaceSelector)
	if !workload.Meets(namespaceLabels, ofNamespace...) ||
		!workload.Meets(node.podLabels, workload.Requirements(h.ObjectSelector)...) {
		return false, ""
	}
	for _, requirement := range ofNamespace {
		switch {
		case slices.ContainsFunc(requirement.Values, phrase.IsPlaceholder):
			return true, "a placeholder in the namespaceSelector of the webhook " + h.Name
		case !isKnown && requirement.Key != corev1.LabelMetadataName:
			return true, "the labels of the namespace " + node.Namespace() + ", for the webhook " + h.Name
		}
	}
	if len(h.MatchConditions) > 0 {
		return true, "the matchConditions of the webhook " + h.Name
	}
	return true, ""
}

func (g *Graph) addWebhooks(inv *inventory.Inventory, webhooks []*Webhook) {
	// gates has, for each workload, the webhooks that its pods must pass, or may have to.
	gates := map[*Node][]Deadlock{}
	var servers []*Node
	for _, h := range webhooks {
		if h.ClientConfig.Service == nil || !h.refusesPodsWhenDown() {
			continue
		}
		h.servers = slices.DeleteFunc(slices.Clone(g.backendsOf(referredName(h.ClientConfig.Service))), hasNoPods)
		if len(h.servers) == 0 {
			continue
		}
		servers = append(servers, h.servers...)
		for _, node := range g.Nodes {
			isMatch, doubt := h.matches(inv, node)
			if isMatch {
				gates[node] = append(gates[node], Deadlock{Webhook: h, Doubt: doubt})
			}
			if isMatch && doubt == "" {
				node.AdmittedBy = node.withEdges(node.AdmittedBy, h.servers)
			}
		}
	}
	certain := deadlocksAmong(servers, func(node *Node) []Deadlock {
		return slices.DeleteFunc(slices.Clone(gates[node]), func(gate Deadlock) bool { return gate.Doubt != "" })
	})
	possible := deadlocksAmong(servers, func(node *Node) []Deadlock { return gates[node] })
	for _, node := range servers {
		if node.Deadlocks = certain[node]; len(node.Deadlocks) == 0 {
			node.Deadlocks = inDoubt(possible[node])
		}
	}
}

func hasNoPods(node *Node) bool {
	_, most := node.Counts()
	return most == 0 && node.Kind != workload.DaemonSet
}

// inDoubt names a doubt also for the webhooks that surely match, in a circle of which another part is not sure.
func inDoubt(deadlocks []Deadlock) []Deadlock {
	for i, d := range deadlocks {
		if d.Doubt == "" {
			deadlocks[i].Doubt = "whether the webhook " + d.Name + " can start without this workload"
		}
	}
	return deadlocks
}

// deadlocksAmong takes all the servers of webhooks to be down, and starts each whose webhooks have a server running.
// Of those that are left, it returns the ones that wait for themselves. The others only wait for such a circle.
func deadlocksAmong(servers []*Node, gatesOf func(*Node) []Deadlock) map[*Node][]Deadlock {
	isRunning := map[*Node]bool{}
	closedGatesOf := func(node *Node) []Deadlock {
		return slices.DeleteFunc(slices.Clone(gatesOf(node)), func(gate Deadlock) bool {
			return slices.ContainsFunc(gate.servers, func(server *Node) bool { return isRunning[server] })
		})
	}
	for hasStartedOne := true; hasStartedOne; {
		hasStartedOne = false
		for _, node := range servers {
			if !isRunning[node] && len(closedGatesOf(node)) == 0 {
				isRunning[node], hasStartedOne = true, true
			}
		}
	}

	deadlocks := map[*Node][]Deadlock{}
	for _, node := range servers {
		deadlocks[node] = nil // it is listed once for each webhook that it serves
		for _, gate := range closedGatesOf(node) {
			if !waitsFor(gate.servers, node, closedGatesOf) {
				continue
			}
			if !slices.Contains(gate.servers, node) {
				gate.Through = gate.servers[0]
			}
			deadlocks[node] = append(deadlocks[node], gate)
		}
	}
	return deadlocks
}

// waitsFor reports whether one of some servers is the goal, or has a closed gate that leads to it.
func waitsFor(servers []*Node, goal *Node, closedGatesOf func(*Node) []Deadlock) bool {
	isSeen := map[*Node]bool{}
	for queue := slices.Clone(servers); len(queue) > 0; queue = queue[1:] {
		if node := queue[0]; !isSeen[node] {
			isSeen[node] = true
			for _, gate := range closedGatesOf(node) {
				queue = append(queue, gate.servers...)
			}
		}
	}
	return isSeen[goal]
}
