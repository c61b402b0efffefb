// Package topospread is the overview of a Go SDK and command line for
// Kubernetes pod topology spread constraints. It has no code; start with one
// of these:
//
//   - [github.com/topospread/topospread/spread] builds, validates and applies constraints.
//   - [github.com/topospread/topospread/cue] vets and renders parameters of the
//     KubeVela trait, and generates trait definitions.
//   - [github.com/topospread/topospread/schema] embeds the CUE schema.
//   - [github.com/topospread/topospread/spread/lint] finds constraints that do not do what was meant.
//   - [github.com/topospread/topospread/spread/sim] shows where pods will land.
//   - [github.com/topospread/topospread/spread/verify] says which workloads
//     would not survive a rollout, a drain or an outage.
//   - [github.com/topospread/topospread/spread/policy] writes Kyverno and
//     admission policies, and scheduler defaults.
//   - [github.com/topospread/topospread/spread/terraform] writes and reads Terraform.
//   - [github.com/topospread/topospread/spread/diag] defines the diagnostics they report.
//
// The command line is in cmd/topospread, and the manual in docs.
package topospread
