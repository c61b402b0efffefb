package edit

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/topospread/topospread/internal/edit/origin"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/source"
)

func withoutBuilt(inputs []source.Input) []source.Input {
	return slices.DeleteFunc(slices.Clone(inputs), func(in source.Input) bool { return !in.IsFile() && !in.IsPipe })
}

// rewriteWithOrigins is rewrite for inputs of which some are built. It delivers the edits of both kinds together.
func rewriteWithOrigins(
	ctx context.Context, r *source.Reader, inputs []source.Input, to Destination,
	planner func(*source.Document) plan, changes []*origin.Change,
) (out Tally, err error) {
	loose := withoutBuilt(inputs)
	if len(changes) == 0 {
		return rewrite(r, loose, to, planner)
	}
	if err := to.check(loose); err != nil {
		return out, err
	}
	out.Kept = map[string]int{}
	files, originals := r.Files(), map[string][]byte{}
	var before, after []*manifest.Document
	faults, err := source.Scan[plan]{
		Work: func(doc *source.Document) plan { return planner(doc).spliced(doc) },
		Each: func(doc *source.Document, p *plan) {
			before = append(before, doc.Document)
			after = append(after, &manifest.Document{Mark: doc.Mark, Text: manifest.Apply(doc.Text, p.splices)})
		},
		File: func(in source.Input, plans []plan) error {
			for _, p := range plans {
				out.add(p)
			}
			if slices.ContainsFunc(plans, func(p plan) bool { return len(p.splices) > 0 }) {
				files, originals[filepath.Clean(in.Name)] = files.With(in.Name, render.Join(after)), render.Join(before)
			}
			before, after = nil, nil
			return nil
		},
		Skip: func() { before, after = nil, nil },
	}.Run(r, loose)
	if out.hasFailed(faults, err) {
		return out, err
	}
	changed := origin.Write(ctx, r, inputs, files, changes).Changed()
	if ctx.Err() != nil {
		return out, context.Cause(ctx)
	}
	for name := range changed {
		if originals[name] == nil {
			originals[name], _ = r.Files().Read(name) // a new file has none
		}
	}
	out.Files = len(changed)
	return out, deliver(r.Checkout(), to, originals, changed)
}

// deliver takes the texts of some files, as they were read and as they are to be.
func deliver(checkout *files.Checkout, to Destination, originals, changed map[string][]byte) error {
	var inputs []source.Input
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		inputs = append(inputs, source.Input{Name: name})
	}
	sink := newSink(checkout, to, inputs)
	defer sink.close()
	for _, in := range inputs {
		// Rendering takes long enough for a file to be saved in the meantime.
		if now, _ := checkout.ReadFile(in.Name); to.Write && string(now) != string(originals[in.Name]) {
			return files.ChangedError(in.Name)
		}
		doc := &manifest.Document{Mark: manifest.Parse(in.Name, changed[in.Name])[0].Mark}
		doc.Text, _ = manifest.Text(originals[in.Name]) // it has been parsed
		text, _ := manifest.Text(changed[in.Name])
		sink.add(doc, splicesBetween(doc.Text, text))
		if err := sink.endFile(in.Name); err != nil {
			return err
		}
	}
	return sink.deliver()
}

func splicesBetween(before, after []byte) (splices []manifest.Splice) {
	for _, edit := range udiff.Lines(string(before), string(after)) {
		splices = append(splices, manifest.Splice{Start: edit.Start, End: edit.End, Text: edit.New})
	}
	return splices
}
