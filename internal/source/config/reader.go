package config

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/manifest/files"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// The newest versions of the formats. Version 2 of the baseline has severities.
const (
	projectVersion  = 1
	baselineVersion = 2
)

// A reader reads one of the project's own files, and collects its faults.
type reader struct {
	site   manifest.Site
	faults diag.List
}

// open reads a file's one document, and checks its version. A fault in the file is a [diag.List].
func open(checkout *files.Checkout, name string, version int) (*reader, error) {
	src, err := readWhole(checkout, name)
	if err != nil {
		return nil, err
	}
	r := &reader{site: manifest.Site{File: name}}
	for _, doc := range manifest.Parse(name, src) {
		switch {
		case doc.Err != nil:
			return nil, diag.List{doc.Err.Diagnostic(name)}
		case doc.Root == nil:
		case r.site.Node != nil:
			second := &manifest.Error{Position: doc.Root.Position, Message: "a second document starts here; keep one"}
			return nil, diag.List{second.Diagnostic(name)}
		default:
			r.site.Node = doc.Root
		}
		for _, d := range doc.Duplicates {
			r.fail(d.Path, true, d.Message())
		}
	}
	if r.site.Node == nil {
		r.site.Node = &manifest.Node{Kind: manifest.Map, Position: manifest.Position{Line: 1, Column: 1}}
	}
	switch n := r.site.Node.Get("version"); {
	case n == nil:
		r.fail("version", true, fmt.Sprintf("is required; add version: %d", version))
	case r.integer("version") > version:
		return nil, diag.List{r.site.Diagnostic(diag.Error, rule.Invalid, "version", false,
			fmt.Sprintf("this topospread reads version %d of the file; install a newer one", version))}
	}
	return r, nil
}

func (r *reader) fail(path fieldpath.Path, atKey bool, message string) {
	r.faults = append(r.faults, r.site.Diagnostic(diag.Error, rule.Invalid, path, atKey, message))
}

// at returns the value at path if it is of the wanted kind, and records a fault if it is of another.
func (r *reader) at(path fieldpath.Path, want manifest.Kind) *manifest.Node {
	n := r.site.Node.At(path)
	if !n.IsUnset() && n.Kind != want {
		r.fail(path, false, decode.Mismatch(n, want))
	}
	if !n.Is(want) {
		return nil
	}
	return n
}

// onlyKeys checks that the value at path is a map with none but the known keys.
func (r *reader) onlyKeys(path fieldpath.Path, known ...string) {
	for _, f := range r.at(path, manifest.Map).Entries() {
		if slices.Contains(known, f.Key.Text) {
			continue
		}
		message := "unknown key; the keys here are " + phrase.And(known)
		if near, ok := phrase.Nearest(f.Key.Text, known); ok {
			message = "unknown key; did you mean " + near + "?"
		}
		r.fail(path.Child(f.Key.Text), true, message)
	}
}

// text takes any scalar as it is spelt, so that 1.30 stays 1.30.
func (r *reader) text(path fieldpath.Path) string {
	n := r.site.Node.At(path)
	if n.Is(manifest.Map) || n.Is(manifest.List) {
		r.fail(path, false, decode.Mismatch(n, manifest.String))
	}
	return n.Scalar()
}

// integer reads a number from 1 up, or 0 if there is none.
func (r *reader) integer(path fieldpath.Path) int {
	n := r.at(path, manifest.Int)
	if n == nil {
		return 0
	}
	if value := n.Integer(); value.Sign() > 0 && value.BitLen() < 32 {
		return int(value.Int64())
	}
	r.fail(path, false, n.Describe()+" is out of range; write 1 or more")
	return 0
}

// each reads the items of the list at path.
func each[T any](r *reader, path fieldpath.Path, read func(fieldpath.Path) T) (items []T) {
	for i, item := range r.at(path, manifest.List).Elements() {
		if item.IsUnset() {
			r.fail(path.Index(i), false, "this entry is empty; remove it, or put it in quotes if it starts with ! or #")
			continue
		}
		items = append(items, read(path.Index(i)))
	}
	return items
}

// readWhole also takes a pipe, which the command line may name.
func readWhole(checkout *files.Checkout, name string) ([]byte, error) {
	file, err := checkout.Open(name)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(file, files.MaxFileSize))
	return text, errors.Join(files.Explain("read", name, err), file.Close())
}
