// Package operator turns an operator's resource into the workloads, budgets and Services that the operator makes of it.
// It does so with an adapter: a file of CUE, which is either embedded here or among the user's input.
package operator

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render/evaluate"
)

//go:embed adapters/*.cue
var embeddedFiles embed.FS

// embeddedSources lists the files of each adapter that we ship. Each is held to the real operator by a test.
var embeddedSources = [][]string{
	{"cloudnative-pg-cluster.cue"},
	{"cloudnative-pg-pooler.cue"},
	{"monitoring.cue", "monitoring-prometheus.cue"},
	{"monitoring.cue", "monitoring-alertmanager.cue"},
	{"monitoring.cue", "monitoring-thanos-ruler.cue"},
	{"elasticsearch.cue"},
}

// Embedded returns the adapters that we ship.
var Embedded = sync.OnceValue(func() (all Adapters) {
	for _, names := range embeddedSources {
		var source []byte
		for _, name := range names {
			text, _ := embeddedFiles.ReadFile("adapters/" + name) // a test reads them all
			source = append(source, text...)
		}
		all = append(all, Parse("", source))
	}
	return all
})

// An Adapter says what an operator makes of one kind of resource.
type Adapter struct {
	evaluate.AdapterHeader
	// file is empty for an embedded one.
	file, source string
	// described evaluates it the first time that it is needed, which for most adapters is never.
	described func() (description, *manifest.Error)
}

// A description is what an adapter says without a resource.
type description struct {
	Group, Kind, Plural string
	// ComparedWith names the operator and its version.
	ComparedWith string
	// Needs is set if the workloads have a demand that only their resource shows, such as a majority of some of them.
	Needs string
	// Ignores lists the fields under spec that do not bear on where pods go, without the indexes of lists.
	Ignores []string

	// reads is what the adapter declares of its resource.
	reads *evaluate.Shape
}

// Parse returns the adapter in a file of CUE, or nil if the file is something else.
func Parse(file string, text []byte) *Adapter {
	text, err := manifest.Text(text)
	if err != nil {
		return nil
	}
	header, isAdapter := evaluate.ParseAdapter(string(text))
	if !isAdapter {
		return nil
	}
	a := &Adapter{AdapterHeader: header, file: file, source: string(text)}
	a.described = sync.OnceValues(a.describe)
	return a
}

func (a *Adapter) describe() (d description, _ *manifest.Error) {
	header, reads, failure := evaluate.DescribeAdapter(a.source)
	if failure != nil {
		return d, failure
	}
	if err := decodeStrictly(header, &d); err != nil {
		return d, refusal("adapter: " + err.Error())
	}
	if !strings.Contains(a.Group, ".") {
		return d, refusal(`adapter.group must be the API group of the resource, written out, such as "example.com"`)
	}
	d.reads = reads
	return d, nil
}

func refusal(message string) *manifest.Error {
	return &manifest.Error{Position: manifest.Position{Line: 1, Column: 1}, Message: message}
}

// Check returns why the adapter can be used on no resource, or nil.
func (a *Adapter) Check() *manifest.Error {
	d, err := a.described()
	if err == nil && len(d.reads.Fields) == 0 && Embedded().find(a.Group, a.Kind) == nil {
		return refusal("it declares no field under resource; declare each field that the workloads are made of")
	}
	return err
}

// Resource returns the name by which kubectl lists the adapter's resources.
func (a *Adapter) Resource() string { return a.Plural + "." + a.Group }

// String names it, as in "the adapter for CloudNativePG 1.31.0".
func (a *Adapter) String() string {
	if a.file != "" {
		return "the adapter " + a.file
	}
	d, _ := a.described()
	return "the adapter for " + d.ComparedWith
}

// Adapters are the user's own. They come before the embedded ones.
type Adapters []*Adapter

func (all Adapters) find(group, kind string) *Adapter {
	if i := slices.IndexFunc(all, func(a *Adapter) bool { return a.Group == group && a.Kind == kind }); i >= 0 {
		return all[i]
	}
	return nil
}

// adapterFor returns nil if there is no adapter for a kind. A user's that declares no resource only adds to the fields
// that the embedded one ignores.
func (all Adapters) adapterFor(apiVersion, kind string) (*Adapter, description, *manifest.Error) {
	group, _, _ := strings.Cut(apiVersion, "/")
	if !strings.Contains(group, ".") {
		return nil, description{}, nil
	}
	embedded := Embedded().find(group, kind)
	a := cmp.Or(all.find(group, kind), embedded)
	if a == nil {
		return nil, description{}, nil
	}
	d, _ := a.described()
	if err := a.Check(); err != nil || len(d.reads.Fields) > 0 {
		return a, d, err
	}
	amended, err := embedded.described()
	amended.Ignores = slices.Concat(amended.Ignores, d.Ignores)
	return embedded, amended, err
}

// Needs returns what a kind of resource needs of its pods, if that cannot be told from the workloads made of it.
func (all Adapters) Needs(apiVersion, kind string) string {
	_, d, _ := all.adapterFor(apiVersion, kind)
	return d.Needs
}

// decodeStrictly refuses a field that the target does not have, since in an adapter that is a slip.
func decodeStrictly[T any](text []byte, target *T) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(target); err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}
