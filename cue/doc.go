// Package cue checks and renders parameters of the KubeVela and Spectro
// topologyspreadconstraints trait, and generates definitions of that trait.
//
// The CUE files of package schema decide what is valid and render the patch;
// this package evaluates them and words the refusals. No CUE type appears in
// its API.
//
// # Input
//
// [Vet], [Render] and [Load] take the bytes of a parameter file
// (constraints: [...]) or of a KubeVela Application, as YAML, JSON or CUE, in
// UTF-8 or UTF-16. The name appears in diagnostics, and no file is opened. A
// name ending in .cue means CUE; one that does not end in .yaml, .yml or .json
// is tried as CUE if it is not YAML, or has a top-level field that starts with "_".
// [Objects] takes Applications in the same way, and returns their workloads.
//
// Input is limited to [MaxSize] bytes and 1,000 constraints a list. CUE may
// import only the standard library and is given 10 seconds. An evaluation
// cannot be stopped: after the call has returned its error, it runs on in a
// goroutine until it ends. Nor is its memory bounded, as it is in the command.
// So do not take CUE, or definitions, from people you do not trust.
//
// # Concurrency and memory
//
// Every function is safe for concurrent use. The schema is compiled on first
// use, once for each call that runs at the same time. A call retains nothing but the map keys that CUE interns for the
// life of the process, once for each distinct key.
package cue
