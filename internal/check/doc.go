// Package check says whether workloads stay up, after any history of everyday events.
//
// Each check is a [Property], and has a file of its own, such as drains.go. The workloads that bear on each other are
// judged together, as the members of one scenario. A goal is one check of one member. Each goal is tried in three
// ways, the cheapest first:
//
//  1. A prover shows by arithmetic that it holds at any size, where hard rules bound what a domain holds (proof.go).
//  2. A searcher plays a few runs that seek harm, to break it (sample.go).
//  3. The searcher visits every state, and where there are too many, a larger sample (search.go).
//
// A goal that breaks gets a [Witness]: the events and choices that lead to the failure. [Coverage] says which of
// the three ways a pass rests on. [Worse] is the one order in which results are compared.
package check
