package run

import (
	"slices"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/report"
	"github.com/topospread/topospread/internal/source/config"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
	"github.com/topospread/topospread/spread/lint"
	"github.com/topospread/topospread/spread/verify"
)

// Rules describes every rule that a finding can name: lint's, and then verify's checks.
func Rules() (rules []report.Rule) {
	for _, r := range slices.Concat(lintRules(), verifyRules()) {
		rules = append(rules, report.Rule{ID: r.ID, Severity: r.Severity, Summary: r.Summary, Doc: r.Doc})
	}
	return rules
}

// RuleIDs returns the IDs of [Rules].
func RuleIDs() (ids []string) {
	for _, r := range Rules() {
		ids = append(ids, r.ID)
	}
	return ids
}

// vocabulary returns the words that the project file may use.
func vocabulary() config.Vocabulary {
	return config.Vocabulary{
		Rules:  RuleIDs(),
		Checks: slices.DeleteFunc(RuleIDs(), func(id string) bool { return !isVerifyRule(id) }),
		ValidateMinAvailable: func(text string) error {
			_, err := check.ParseDemand(text)
			return err
		},
	}
}

// lintRules returns the rules of package lint, and then those on the input as a whole, which have no Check function.
func lintRules() []lint.Rule { return append(lint.Rules(), inputRules...) }

var inputRules = []lint.Rule{{
	ID: rule.UnknownField, Severity: diag.Warning,
	Summary: "An Application's trait drops a field",
	Doc: "The trait ignores a field that it does not know, " +
		"so a misspelt whenUnsatisfiable leaves the constraint hard.",
}, {
	ID: rule.TraitOnCronJob, Severity: diag.Warning,
	Summary: "The trait does not reach a cron-task's pods",
	Doc: "It patches spec.template, which a CronJob does not have. " +
		"A preset trait, made with definition --defaults, does reach them.",
}, {
	ID: rule.TraitMissesWorkload, Severity: diag.Warning,
	Summary: "An Application's trait patches the wrong object",
	Doc: "A trait patches only the first object of its component, so a Deployment that comes after a Service " +
		"is left as it is. The trait k8s-update-strategy writes the field of its targetKind, whatever the workload is.",
}, {
	ID: rule.StrategicPatch, Severity: diag.Warning,
	Summary: "KubeVela can lose one of two constraints on a key",
	Doc: "KubeVela updates a workload with a strategic merge patch, which matches constraints by topologyKey alone. " +
		"A hard constraint that is added beside a soft one never arrives, and no error says so. " +
		"Keep one constraint for each key, or give the Application a resource-update policy with op: replace.",
}, {
	ID: rule.GatedField, Severity: diag.Warning,
	Summary: "A field is behind a feature gate that is off",
	Doc: "Unless the cluster turns the gate on, Kubernetes refuses the workload or drops the field. " +
		"This is so for the toleration operators Gt and Lt, gang scheduling, evictionResponders, " +
		"and a StatefulSet's strategy Recreate.",
}, {
	ID: rule.NothingChecked, Severity: diag.Error,
	Summary: "The input has nothing to check",
	Doc: "There is no workload and no list of constraints in it. " +
		"If it was piped in, the program that made it may have failed. " +
		"With --skip-other-files this is not reported.",
}}

// verifyRules describes verify's checks as rules, for the places that list or explain rules.
func verifyRules() (rules []lint.Rule) {
	for _, name := range check.Names() {
		p := name.Property()
		rules = append(rules, lint.Rule{ID: string(name), Severity: p.Severity, Summary: p.Summary, Doc: p.Doc})
	}
	return append(rules, lint.Rule{
		ID: verify.NotProved, Severity: diag.Note,
		Summary: "A check held only in a sample",
		Doc:     "No failure was found, but neither arithmetic nor a search covered every state.",
	}, lint.Rule{
		ID: rule.NoReadinessProbe, Severity: diag.Warning,
		Summary: "Replicas behind a Service have no readiness probe",
		Doc: "A pod then counts as ready as soon as its containers start. The Service sends it requests that it " +
			"cannot answer yet, and a rollout or a drain takes the next pod away. Add a readinessProbe.",
	}, lint.Rule{
		ID: rule.LocalTraffic, Severity: diag.Warning,
		Summary: "A Local traffic policy drops traffic on nodes without a pod",
		Doc: "That is so for internalTrafficPolicy: Local, and for externalTrafficPolicy: Local on a NodePort " +
			"Service unless whatever is in front of it checks each node. " +
			"Set Cluster, or run the pods as a DaemonSet.",
	})
}

// isVerifyRule reports whether a rule is one of verify's, and not of lint's.
func isVerifyRule(id string) bool {
	return slices.ContainsFunc(verifyRules(), func(r lint.Rule) bool { return r.ID == id })
}
