package vela

import (
	"slices"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/text/phrase"
)

// The fields of an Application, from apis/core.oam.dev/v1beta1/application_types.go.
// Those that this package never reads say only when something is deployed, or what is reported of it.
var (
	specFields      = []string{"components", "policies", "workflow"}
	componentFields = []string{
		"name", "type", "properties", "traits", "inputs",
		"dependsOn", "externalRevision", "outputs", "scopes", // not read
	}
	traitFields    = []string{"type", "properties"}
	policyFields   = []string{"name", "type", "properties"}
	workflowFields = []string{
		"ref", "steps",
		"mode", // not read
	}
	stepFields = []string{
		"name", "type", "properties", "inputs", "if", "subSteps",
		"dependsOn", "meta", "mode", "outputs", "timeout", // not read
	}
)

// knownPolicies are KubeVela's own types of policy, from parsePolicies in pkg/appfile/parser.go.
var knownPolicies = []string{
	"topology", "override", "env-binding", "replication", // see workflow.go
	"resource-update", "apply-once", "read-only", "shared-resource", // see update.go
	"debug", "garbage-collect", "take-over", // these change no object that is deployed
}

// harmlessSteps are the built-in workflow steps that deploy no workload, and change none.
// The Jobs that some of them run end with the step.
var harmlessSteps = []string{
	"apply-terraform-config", "apply-terraform-provider", "build-push-image", "check-metrics", "clean-jobs",
	"collect-service-endpoints", "create-config", "delete-config", "depends-on-app", "deploy-cloud-resource",
	"export-data", "export-service", "export2config", "export2secret", "generate-jdbc-connection", "list-config",
	"notification", "print-message-in-status", "read-config", "read-object", "request", "restart-workflow",
	"share-cloud-resource", "step-group", "suspend", "webhook",
}

// unknownPolicies returns the policies of other types. Such a policy may rewrite the whole Application.
func (app Application) unknownPolicies() (unknown []Unknown) {
	for _, policy := range app.policies {
		if !slices.Contains(knownPolicies, policy.Type) {
			unknown = append(unknown, unknownEntry("the policy type "+phrase.Quote(policy.Type), policy))
		}
	}
	return unknown
}

// unknownFields returns the fields that KubeVela's schema lacks, such as "trait" for "traits".
func (app Application) unknownFields() (unknown []Unknown) {
	check := func(path fieldpath.Path, known []string) {
		for _, field := range app.root.At(path).Without(known...).Entries() {
			fieldPath := path.Child(field.Key.Text)
			unknown = append(unknown, Unknown{
				What: "the field " + string(fieldPath), Why: "an Application has no such field",
				Path: fieldPath, Position: field.Key.Position,
			})
		}
	}
	check("spec", specFields)
	for _, component := range app.Components {
		check(component.Path, componentFields)
		for _, trait := range component.Traits {
			check(trait.Path, traitFields)
		}
	}
	for _, policy := range app.policies {
		check(policy.Path, policyFields)
	}
	check("spec.workflow", workflowFields)
	for _, step := range app.steps() {
		check(step.Path, stepFields)
	}
	return unknown
}
