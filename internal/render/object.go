package render

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
)

// A Resource is an object of a build, of a file, or of a string in another.
type Resource struct {
	manifest.Site
	Doc *manifest.Document
	// Build is nil unless the object was built.
	Build *Build
	// IsGiven says that it stands in the project file, for an object that only the cluster has.
	IsGiven bool

	// slots is set for one that is written somewhere as it is.
	slots func(fieldpath.Path) []Slot
}

// Group returns the object's API group.
func (o Resource) Group() string {
	group, _, hasOne := strings.Cut(o.APIVersion, "/")
	if !hasOne {
		return ""
	}
	return group
}

// Text returns the scalar that some keys lead to.
func (o Resource) Text(keys ...string) string { return o.Node.Get(keys...).Scalar() }

// Slots lists where the value at a path could be written, the best place first.
func (o Resource) Slots(path fieldpath.Path) []Slot {
	switch {
	case o.slots != nil:
		return o.slots(path)
	case o.Build != nil:
		return o.Build.Slots(o, path)
	}
	return nil
}

// AsWritten returns a value for the object, with the variables in place of its name and labels that came of them.
func (o Resource) AsWritten(value *manifest.Node) *manifest.Node {
	return value.WithStrings(o.Build.Templates[[2]string{o.Kind, o.Name()}])
}

// ReadOnly returns the object without its slots.
func (o Resource) ReadOnly() Resource {
	o.slots = func(fieldpath.Path) []Slot { return nil }
	return o
}

// Part returns the value at a path as an object of its own, such as a release's values.
func (o Resource) Part(at fieldpath.Path) Resource {
	part := Resource{Site: manifest.Site{File: o.File, Origin: o.Origin}, Doc: o.Doc}
	part.Node = o.Node.At(at)
	part.Locate = func(path fieldpath.Path, atKey bool) (string, manifest.Position) {
		return o.Place(at.Join(path), atKey)
	}
	part.slots = func(path fieldpath.Path) []Slot { return o.Slots(at.Join(path)) }
	return part
}

// Embedded returns the objects in a string that holds YAML, such as a patch.
func (o Resource) Embedded(at fieldpath.Path) (objects []Resource) {
	if !o.Node.At(at).Is(manifest.String) {
		return nil
	}
	for i, site := range o.Doc.Embedded(o.Site, at) {
		inner := Resource{Site: site, Doc: o.Doc}
		inner.slots = func(path fieldpath.Path) (slots []Slot) {
			for _, outer := range o.Slots(at) {
				slots = append(slots, outer.inText(i, path))
			}
			return slots
		}
		objects = append(objects, inner)
	}
	return objects
}

// An Update returns what a value is to become, given what is written. Either is nil for none.
type Update func(written *manifest.Node) *manifest.Node

// A Slot is a place in a file where a change can be written.
type Slot struct {
	File string
	// Path leads to the value from an object of the file.
	Path fieldpath.Path
	// IsInBase says that the file lies outside the overlay's folder, so that other builds may use it too.
	IsInBase bool
	// PatchesChart says that the slot is a new patch on what a chart has made.
	PatchesChart bool
	// IsUnlikely says that the slot is a value which no template of the chart names.
	IsUnlikely bool
	// Write returns the file's text after an update.
	Write func(text []byte, update Update) ([]byte, error)
}

// Through returns a slot whose updates are those that wrap makes of the ones that it is given.
func (s Slot) Through(wrap func(Update) Update) Slot {
	write := s.Write
	s.Write = func(text []byte, update Update) ([]byte, error) { return write(text, wrap(update)) }
	return s
}

// Appending returns a slot that adds to the list in this one an item, which it makes of the new value.
func (s Slot) Appending(present *manifest.Node, item func(value *manifest.Node) *manifest.Node) Slot {
	return s.Through(func(update Update) Update {
		return func(list *manifest.Node) *manifest.Node {
			return manifest.NewList(append(slices.Clip(list.Elements()), item(update(present)))...)
		}
	})
}

// inText returns the slot at a path of one of the objects in the string that this slot holds.
func (s Slot) inText(object int, path fieldpath.Path) Slot {
	write := s.Write
	s.Write = func(text []byte, update Update) ([]byte, error) {
		var innerErr error
		edited, err := write(text, func(written *manifest.Node) *manifest.Node {
			var inner []byte
			inner, innerErr = editText("", []byte(written.Scalar()), object, path, update)
			return manifest.NewString(string(inner))
		})
		return edited, cmp.Or(innerErr, err)
	}
	return s
}

// editText updates a value in one of the objects of a file, and keeps every other byte.
// A file without any object gets one.
func editText(name string, text []byte, object int, path fieldpath.Path, update Update) ([]byte, error) {
	docs := manifest.Parse(name, text)
	target, value := docs[len(docs)-1], (*manifest.Node)(nil)
	seen := 0
	for _, doc := range docs {
		for o := range doc.Objects() {
			if seen == object {
				target, value, path = doc, o.Node.At(path), o.Path.Join(path)
			}
			seen++
		}
	}
	if target.Err != nil || seen > 0 && seen <= object {
		return nil, errors.New("it has changed")
	}
	splices, refusal := target.Edit(manifest.Edit{Path: path, Value: update(value)})
	if refusal != nil {
		return nil, refusal
	}
	target.Text = manifest.Apply(target.Text, splices)
	return Join(docs), nil
}

// Join returns the file that some documents are, in its own encoding.
func Join(docs []*manifest.Document) []byte {
	text := []byte(docs[0].Mark)
	for _, doc := range docs {
		text = append(text, docs[0].Mark.Encode(doc.Text)...)
	}
	return text
}

// ObjectsOf returns those of a file's text.
func ObjectsOf(name string, text []byte) (objects []Resource) {
	for _, doc := range manifest.Parse(name, text) {
		for o := range doc.Objects() {
			objects = append(objects, writtenObject(name, doc, o, len(objects)))
		}
	}
	return objects
}

// Document returns the first object of a file's text, or an empty one that can be written there.
func Document(name string, text []byte) Resource {
	if objects := ObjectsOf(name, text); len(objects) > 0 {
		return objects[0]
	}
	return writtenObject(name, &manifest.Document{}, manifest.Object{}, 0)
}

func writtenObject(name string, doc *manifest.Document, o manifest.Object, index int) Resource {
	return Resource{Site: manifest.Site{File: name, Object: o}, Doc: doc, slots: func(path fieldpath.Path) []Slot {
		write := func(text []byte, update Update) ([]byte, error) { return editText(name, text, index, path, update) }
		return []Slot{{File: name, Path: path, Write: write}}
	}}
}
