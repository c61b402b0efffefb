package manifest

import "slices"

// An editor finds the splices that turn a document's tree into a wanted one,
// going as deep as it can so that comments and spelling survive.
type editor struct {
	source
	splices []Splice
	// leadsToEdit holds the wanted maps and lists that differ only in an edit further down.
	leadsToEdit map[*Node]bool
	renamed     map[*Node]*Node // from the old key to the new
	block       *blockWriter    // the document's block style, once it has been needed
}

// An entry is a map's field or a list's item as it stands in the text.
type entry struct {
	key, value *Node
	// start is the offset of the key or dash, or in a flow list of the value. It is -1 for a whole document.
	start   int
	removed bool
}

func (e *editor) splice(start, end int, text string) {
	e.splices = append(e.splices, Splice{start, end, text})
}

// value makes an entry hold want. style is that of the flow collection around it, if it is in one.
func (e *editor) value(at entry, want *Node, style *flowStyle) {
	switch old := at.value; {
	case old.style == alias && e.leadsToEdit[want]:
		// Expanding it would bury the edit. If the anchor gets the same edit, all is well; if not, verify refuses.
	case !e.leadsToEdit[want] && Equal(old, want), old.isLeaf() && Equal(old, want):
	case old.style != alias && old.Kind == want.Kind && e.collection(old, want, style):
	case style != nil:
		e.replaceInFlow(at, want, *style)
	default:
		e.replaceInBlock(at, want)
	}
}

// collection edits a map or list entry by entry, unless none of its entries would stay.
func (e *editor) collection(old, want *Node, outer *flowStyle) bool {
	if old.isLeaf() {
		return false
	}
	style := e.flowStyleOf(old, outer)
	entries := e.entries(old)
	wanted, added := e.match(old, want, entries)
	if !slices.ContainsFunc(entries, func(en entry) bool { return !en.removed }) {
		return false
	}
	for i, en := range entries {
		if key := e.renamed[en.key]; key != nil {
			e.splice(e.contentStart(en.key), e.end(en.key), spellLike(en.key, key))
		}
		if wanted[i] != nil && wanted[i] != en.value {
			e.value(en, wanted[i], style)
		}
	}
	if style != nil {
		e.editFlow(entries, added, *style)
	} else {
		e.removeFromBlock(entries)
		e.addToBlock(old, entries, added)
	}
	return true
}

func (e *editor) entries(n *Node) []entry {
	entries := make([]entry, 0, len(n.written)+len(n.Items))
	for _, f := range n.written {
		entries = append(entries, entry{key: f.Key, value: f.Value, start: e.offset(f.Key.Position)})
	}
	for i, item := range n.Items {
		var start int
		switch {
		case n.style == flow:
			start = e.offset(item.Position)
		case i == 0:
			start = e.contentStart(n)
		default:
			start = e.skipBlank(e.entryEnd(entries[i-1]))
		}
		entries = append(entries, entry{value: item, start: start})
	}
	return entries
}

// match marks the entries that go, and returns what each of the others must hold (nil to leave it) and what is new.
func (e *editor) match(old, want *Node, entries []entry) (wanted []*Node, added *Node) {
	wanted, added = make([]*Node, len(entries)), &Node{Kind: want.Kind}
	if old.Kind == List {
		kept := copy(wanted, want.Items)
		for i := range entries[kept:] {
			entries[kept+i].removed = true
		}
		added.Items = want.Items[kept:]
		return wanted, added
	}
	written := map[string]bool{}
	for i, en := range entries {
		key := en.key.Text
		if renamed := e.renamed[en.key]; renamed != nil {
			key = renamed.Text
		}
		switch target := want.fieldNear(i, key).Value; {
		case Field{Key: en.key}.isMerge():
			continue
		case target == nil:
			entries[i].removed = true
		case old.fieldNear(i, en.key.Text).Key == en.key: // not one that a duplicate overrides
			wanted[i] = target
		}
		written[key] = true
	}
	for _, f := range want.Fields {
		if written[f.Key.Text] {
			continue
		}
		// What a merge key brings is overridden with an entry, unless the edit lies deeper: see the case of an alias.
		inherited := old.Get(f.Key.Text)
		if inherited == nil || !e.leadsToEdit[f.Value] && !Equal(inherited, f.Value) {
			added.Fields = append(added.Fields, f)
		}
	}
	return wanted, added
}

// spellLike spells a scalar or empty collection, in the quotes of old if that is a string.
func spellLike(old, n *Node) string {
	switch quoted := string(AppendQuoted(nil, n.Text)); {
	case n.Kind != String:
		return leaf(n)
	case old.style == doubleQuoted:
		return quoted
	case old.style == singleQuoted && quoted == `"`+n.Text+`"` && !slices.Contains([]byte(n.Text), '\''):
		return "'" + n.Text + "'"
	default:
		return leaf(n)
	}
}
