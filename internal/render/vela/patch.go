package vela

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/topospread/topospread/internal/kube/fieldpath"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render/evaluate"
)

// The values of +patchStrategy.
const (
	retainKeys     = "retainKeys"
	replace        = "replace"
	jsonMergePatch = "jsonMergePatch"
	jsonPatch      = "jsonPatch"
)

// patched returns an object after a trait's patch. What the patch leaves alone keeps its position.
func patched(object *manifest.Node, p *evaluate.Patch) (*manifest.Node, error) {
	switch strategy := p.Directives[""].Strategy; strategy {
	case jsonMergePatch, jsonPatch:
		return patchedAsJSON(object, p.Value, strategy)
	}
	return patcher{p.Directives}.unify(object, p.Value, cursor{})
}

func patchedAsJSON(object, patch *manifest.Node, strategy string) (*manifest.Node, error) {
	object, objectErr := withCUEDefaults(object, "")
	patch, patchErr := withCUEDefaults(patch, "patch")
	if err := cmp.Or(objectErr, patchErr); err != nil {
		return nil, err
	}
	apply := func(doc []byte) ([]byte, error) { return jsonpatch.MergePatch(doc, patch.AppendJSON(nil)) }
	if strategy == jsonPatch {
		operations, err := jsonpatch.DecodePatch(patch.Get("operations").AppendJSON(nil))
		if err != nil {
			return nil, errors.New("operations is not a JSON patch")
		}
		apply = operations.Apply
	}
	data, err := apply(object.AppendJSON(nil))
	if err != nil {
		return nil, err
	}
	result, err := manifest.FromJSON(data)
	return result.PlacedLike(object.Merged(patch), patch.Position), err
}

// withCUEDefaults resolves each part of a value that no trait has set: *1 | int becomes 1.
// A part without a default is an error.
func withCUEDefaults(n *manifest.Node, path fieldpath.Path) (_ *manifest.Node, err error) {
	switch {
	case n.Is(manifest.Unresolved) && len(n.Items) == 0:
		return nil, fmt.Errorf("%s has no value; it needs one of type %s", path, n.Text)
	case n.Is(manifest.Unresolved):
		return withCUEDefaults(n.Items[0], path)
	case !n.Is(manifest.Map) && !n.Is(manifest.List):
		return n, nil
	}
	out := *n
	if n.Is(manifest.List) {
		out = *evaluate.WithRest(n, nil)
	}
	out.Fields, out.Items = slices.Clone(out.Fields), slices.Clone(out.Items)
	for i := 0; i < len(out.Items) && err == nil; i++ {
		out.Items[i], err = withCUEDefaults(out.Items[i], path.Index(i))
	}
	for i := 0; i < len(out.Fields) && err == nil; i++ {
		out.Fields[i].Value, err = withCUEDefaults(out.Fields[i].Value, path.Child(out.Fields[i].Key.Text))
	}
	return &out, err
}

// A patcher unifies a patch with an object as CUE would, except where the patch has the comment +patchKey or
// +patchStrategy. It follows pkg/cue/model/sets/operation.go of github.com/kubevela/workflow.
type patcher struct {
	directives map[fieldpath.Path]evaluate.Directive
}

// A cursor points to a part of the patch, and to the part of the object that it is unified with.
type cursor struct {
	inPatch, inObject fieldpath.Path
	// key is the nearest +patchKey, which also holds for all the lists under it.
	key string
}

func (p patcher) unify(old, patch *manifest.Node, at cursor) (*manifest.Node, error) {
	switch {
	case old == nil:
		return patch, nil
	case patch == nil, patch.Is(manifest.Unresolved) && patch.Text == "_":
		return old, nil
	case old.Is(manifest.Unresolved) && old.Text == "_":
		return patch, nil
	case old.Is(manifest.Unresolved), patch.Is(manifest.Unresolved):
		return unifyInCUE(old, patch, at)
	case old.Is(manifest.Map) && patch.Is(manifest.Map):
		return p.unifyMaps(old, patch, at)
	case old.Is(manifest.List) && patch.Is(manifest.List):
		return p.unifyLists(old, patch, at)
	case manifest.Equal(old.AsKubectlSends(), patch.AsKubectlSends()):
		return old, nil
	}
	return nil, conflict(at, old.Describe(), patch.Describe())
}

func conflict(at cursor, old, patch string) error {
	return fmt.Errorf("%s is %s already, and the patch has %s", at.inObject, old, patch)
}

func unifyInCUE(old, patch *manifest.Node, at cursor) (*manifest.Node, error) {
	bothHaveDefaults := old.Kind == patch.Kind && len(old.Items) > 0 && len(patch.Items) > 0
	if bothHaveDefaults && !manifest.Equal(old.Items[0], patch.Items[0]) { // the winner depends on the traits to come
		return nil, unknownError("it gives " + string(at.inObject) + " a second default")
	}
	result := evaluate.Unify(old, patch)
	switch {
	case result.Conflict != "":
		return nil, conflict(at, old.Describe(), patch.Describe())
	case result.Output == nil:
		return nil, unknownError(cmp.Or(result.Unsupported, result.Incomplete))
	}
	return result.Output.PlacedLike(patch, patch.Position), nil
}

func (p patcher) unifyMaps(old, patch *manifest.Node, at cursor) (*manifest.Node, error) {
	out := old.Without()
	for _, f := range patch.Fields {
		name := f.Key.Text
		directive := p.directives[at.inPatch.Child(name)]
		inner := cursor{at.inPatch.Child(name), at.inObject.Child(name), cmp.Or(directive.Key, at.key)}
		present := old.Get(name)
		isList := f.Value.Is(manifest.List)
		replacesList := isList && directive.Strategy == replace && present.Is(manifest.List)
		if replacesList || !isList && directive.Strategy == retainKeys {
			if present != nil && p.hasUnmergeableList(f.Value, inner, false) {
				return nil, unknownError("it has a list in " + string(inner.inObject) + " that its keys cannot merge")
			}
			present = nil
		}
		value, err := p.unify(present, f.Value, inner)
		if err != nil {
			return nil, err
		}
		key := f.Key
		if present != nil {
			key = old.Field(name).Key
		}
		out.Set(manifest.Field{Key: key, Value: value})
	}
	return out, nil
}

// hasUnmergeableList reports whether a value that replaces another holds, below its top, a list under +patchKey in
// which a key is missing or repeated, or that ends in a type, as [...string] does.
// KubeVela merges such a list with itself, and loses parts of it.
func (p patcher) hasUnmergeableList(n *manifest.Node, at cursor, isBelowTop bool) bool {
	keys := map[string]bool{}
	for i, item := range n.Elements() {
		if key := item.Get(strings.Split(at.key, ".")...); key != nil {
			keys[string(key.AppendJSON(nil))] = true
		}
		if p.hasUnmergeableList(item, cursor{inPatch: at.inPatch.Index(i), key: at.key}, true) {
			return true
		}
	}
	for _, f := range n.Without().Entries() {
		path := at.inPatch.Child(f.Key.Text)
		if p.hasUnmergeableList(f.Value, cursor{inPatch: path, key: cmp.Or(p.directives[path].Key, at.key)}, true) {
			return true
		}
	}
	hasTypedRest := evaluate.Rest(n) != nil && evaluate.Rest(n).Text != "_"
	isMerged := isBelowTop && n.Is(manifest.List) && p.directives[at.inPatch].Strategy != replace && len(keys) > 0
	return isMerged && (len(keys) < len(n.Items) || hasTypedRest)
}

// unifyLists takes the object's list as open at its end, so a patch may be longer, but not shorter unless it is open.
func (p patcher) unifyLists(old, patch *manifest.Node, at cursor) (*manifest.Node, error) {
	if strings.Contains(at.key, ",") {
		return nil, unknownError("it merges " + string(at.inObject) + " by several keys")
	}
	items, rest := slices.Clone(old.Items), evaluate.Rest(patch)
	order, isKeyed := alignByKey(items, patch, at.key, p.directives[at.inPatch])
	if isKeyed {
		rest = manifest.NewVerbatim("_")
	}
	if rest == nil && len(order) < len(items) {
		return nil, conflict(at, fmt.Sprint("a list of ", len(items)), fmt.Sprint("one of ", len(order)))
	}
	// The last round is for the items that later patches may add.
	for i := range max(len(items), len(order)) + 1 {
		if i == len(items) {
			items = append(items, evaluate.Rest(old))
		}
		index, item := len(patch.Items), rest
		if i < len(order) && order[i] >= 0 {
			index, item = order[i], patch.Items[order[i]]
		}
		var err error
		items[i], err = p.unify(items[i], item, cursor{at.inPatch.Index(index), at.inObject.Index(i), at.key})
		if err != nil {
			return nil, err
		}
	}
	last := len(items) - 1
	if rest == nil {
		items[last] = nil
	}
	return evaluate.WithRest(&manifest.Node{Position: old.Position, Items: items[:last]}, items[last]), nil
}

// alignByKey returns for each place in the list the index of the patch's item that goes there, or -1.
// With the key name, the containers [app, proxy] and the patch [proxy, log] give [-1, 0, 1].
// Under retainKeys it empties the items that are patched. Without a usable key, items go by position.
//
// KubeVela counts only the items that have the key, on either side, and so does this.
func alignByKey(
	items []*manifest.Node, patch *manifest.Node, key string, directive evaluate.Directive,
) (_ []int, isKeyed bool) {
	byPosition := make([]int, len(patch.Items))
	for i := range byPosition {
		byPosition[i] = i
	}
	keyOf := func(item *manifest.Node) *manifest.Node { return item.Get(strings.Split(key, ".")...) }
	isUnusable := func(item *manifest.Node) bool {
		value := keyOf(item)
		return value.Is(manifest.Map) || value.Is(manifest.List) || value.Is(manifest.Unresolved)
	}
	if key == "" || slices.ContainsFunc(slices.Concat(items, patch.Items), isUnusable) {
		return byPosition, false
	}
	unplaced := map[string]int{}
	for i, item := range patch.Items {
		if value := keyOf(item); value != nil {
			unplaced[string(value.AppendJSON(nil))] = i
		}
	}
	if len(unplaced) == 0 {
		return byPosition, len(patch.Items) == 0 && evaluate.Rest(patch) == nil
	}
	var order []int
	for i, item := range items {
		if keyOf(item) == nil {
			continue
		}
		value := string(keyOf(item).AppendJSON(nil))
		index, isPatched := unplaced[value]
		delete(unplaced, value)
		if !isPatched {
			index = -1
		} else if directive.Strategy == retainKeys {
			items[i] = &manifest.Node{Kind: manifest.Map, Position: item.Position}
		}
		order = append(order, index)
	}
	return append(order, slices.Sorted(maps.Values(unplaced))...), true
}
