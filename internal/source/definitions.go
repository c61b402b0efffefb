package source

import (
	"bytes"
	"iter"

	utilversion "k8s.io/apimachinery/pkg/util/version"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render/operator"
	"github.com/topospread/topospread/internal/render/vela"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// KubeVela's definitions may stand anywhere in the input, also after the Applications that use them. They are
// looked for only once an Application has come, so that any other input is read once, and as a stream.

// SetKubeVersion says for which cluster the Applications that are read from now on are rendered. It may be "".
func (r *Reader) SetKubeVersion(version string) {
	r.kubeMinor = 0
	if parsed, err := utilversion.ParseGeneric(version); err == nil { // whoever takes the flag reports a bad one
		r.kubeMinor = int(parsed.Minor())
	}
}

// definitionsFor returns those among the inputs of a scan, and among all others that the run knows.
func (r *Reader) definitionsFor(inputs []Input) (all vela.Definitions) {
	all.KubeMinor = r.kubeMinor
	isOwn := map[string]bool{}
	for _, in := range inputs {
		isOwn[in.ID()] = true
		all.Own = append(all.Own, r.definitionsIn(in)...)
	}
	for _, in := range r.known {
		if !isOwn[in.ID()] {
			all.Others = append(all.Others, r.definitionsIn(in)...)
		}
	}
	return all
}

// definitionsIn passes over errors, which come again when the input is read for its own sake.
func (r *Reader) definitionsIn(in Input) (found []*vela.Definition) {
	if known, wasRead := r.definitions[in.ID()]; wasRead {
		return known
	}
	defer func() { r.definitions[in.ID()] = found }()
	switch read, limit := wholeFileReader(in); {
	case extensionOf(in.Name) == ".cue" && in.IsFile():
		src, _ := r.ReadAtMost(in, limit)
		return vela.DefinitionsIn(in.Name, src)
	case read != nil, r.Keep([]Input{in}) != nil:
		return nil
	}
	from, err := r.open(in)
	if err != nil {
		return nil
	}
	defer from.Close()
	for doc, err := range manifest.Split(from) {
		if err == nil {
			found = append(found, definitionsOf(in, doc)...)
		}
	}
	return found
}

func definitionsOf(in Input, doc *manifest.Document) []*vela.Definition {
	if !vela.MayHoldDefinition(doc.Text) {
		return nil
	}
	parsed := *doc
	parsed.Parse(in.Name)
	return vela.DefinitionsOf(&parsed)
}

// notingDefinitions passes on the documents of an input that is not read twice, and records its definitions.
// From the first Application on, it holds the documents back until it has seen them all.
func (r *Reader) notingDefinitions(
	in Input, docs iter.Seq2[*manifest.Document, error],
) iter.Seq2[*manifest.Document, error] {
	if _, wasRead := r.definitions[in.ID()]; wasRead || in.IsFile() {
		return docs
	}
	return func(yield func(*manifest.Document, error) bool) {
		var found []*vela.Definition
		var held []*manifest.Document
		var failure error
		for doc, err := range docs {
			if err != nil {
				failure = err
				break
			}
			found = append(found, definitionsOf(in, doc)...)
			if len(held) > 0 || vela.MayHoldApplication(doc.Text) {
				held = append(held, doc)
			} else if !yield(doc, nil) {
				return
			}
		}
		r.definitions[in.ID()] = found
		for _, doc := range held {
			if !yield(doc, nil) {
				return
			}
		}
		if failure != nil {
			yield(nil, failure)
		}
	}
}

// readCUE takes a definition or an adapter for what it is. Any other CUE has to be exported first.
func readCUE(in Input, src []byte) *Document {
	if adapter := operator.Parse(in.Name, src); adapter != nil {
		return adapterDocument(in, adapter)
	}
	if vela.DefinitionInCUE(src) != nil {
		return &Document{Input: in, Document: &manifest.Document{}, isWanted: true}
	}
	doc := readTemplate(in, src)
	if !in.Walked {
		const message = "this CUE is no definition of a KubeVela component or trait and no adapter for an operator, " +
			"or has a fault that vet will show; " +
			"for other CUE, pipe in the output of cue export"
		doc.faults = diag.List{{Rule: rule.Syntax, Severity: diag.Error, File: in.Name, Message: message}}
	} else if doc.cause == Template && !bytes.Contains(src, []byte("apiVersion")) {
		doc.cause = OtherFile
	}
	return doc
}
