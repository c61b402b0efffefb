// Package conformance holds topospread to the real programs: the Kubernetes
// control plane, cue and the others that .ci/tools installs. Its benchmarks
// run topospread beside its peers.
//
// The programs are found on PATH. A test that lacks one skips, except in CI,
// where it fails.
package conformance
