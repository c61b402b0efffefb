// Package fingerprint derives a cache key from a whole value, so that no field can be forgotten.
//
// Every field counts, exported or not, and pointers are followed. A struct tag makes an exception:
//
//	`fingerprint:"-"`       the field is left out, such as a cache of what the other fields imply
//	`fingerprint:"address"` the pointer stands for what it points to, which must never change or be freed
package fingerprint

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"reflect"
	"slices"
	"sync"
	"time"
)

// A Key is the same for two values only if they are equal in all that counts. It is valid within one process.
type Key [sha256.Size]byte

// Of returns the key of a value, which must have no cycle. It panics on a function or a channel that is set,
// because it cannot tell what those hold.
func Of[T any](value T) Key {
	return sha256.Sum256(appendValue(make([]byte, 0, 1024), reflect.ValueOf(&value).Elem()))
}

func appendValue(out []byte, v reflect.Value) []byte {
	if v.Kind() == reflect.Struct { // to test a struct for zero would read the fields that are left out
		return appendStruct(out, v)
	}
	if v.IsZero() {
		return append(out, 0)
	}
	out = append(out, 1)
	switch kind := v.Kind(); {
	case kind == reflect.Bool: // it is true
		return out
	case v.CanInt():
		return binary.AppendVarint(out, v.Int())
	case v.CanUint():
		return binary.AppendUvarint(out, v.Uint())
	case v.CanFloat():
		return binary.AppendUvarint(out, math.Float64bits(v.Float()))
	case kind == reflect.String:
		return appendText(out, v.String())
	case v.Type() == reflect.TypeFor[*time.Location](): // it is filled in lazily, and changes no instant
		return out
	case kind == reflect.Pointer:
		return appendValue(out, v.Elem())
	case kind == reflect.Interface:
		return appendValue(appendText(out, v.Elem().Type().String()), v.Elem())
	case kind == reflect.Slice, kind == reflect.Array:
		return appendList(out, v)
	case kind == reflect.Map:
		return appendMap(out, v)
	}
	panic("fingerprint: a " + v.Type().String() + " has no key; tag its field")
}

func appendText(out []byte, text string) []byte {
	return append(binary.AppendUvarint(out, uint64(len(text))), text...)
}

func appendList(out []byte, list reflect.Value) []byte {
	out = binary.AppendUvarint(out, uint64(list.Len()))
	for i := range list.Len() {
		out = appendValue(out, list.Index(i))
	}
	return out
}

func appendMap(out []byte, m reflect.Value) []byte {
	entries := make([][]byte, 0, m.Len())
	for entry := m.MapRange(); entry.Next(); {
		entries = append(entries, appendValue(appendValue(nil, entry.Key()), entry.Value()))
	}
	slices.SortFunc(entries, bytes.Compare)
	out = binary.AppendUvarint(out, uint64(len(entries)))
	for _, entry := range entries {
		out = append(out, entry...)
	}
	return out
}

func appendStruct(out []byte, s reflect.Value) []byte {
	for i, tag := range tagsOf(s.Type()) {
		switch tag {
		case "-":
		case "address":
			out = binary.AppendUvarint(out, uint64(s.Field(i).Pointer()))
		default:
			out = appendValue(out, s.Field(i))
		}
	}
	return out
}

// tags maps a struct type to the tag of each field, since reading tags is slow.
var tags sync.Map

func tagsOf(structType reflect.Type) []string {
	if known, isKnown := tags.Load(structType); isKnown {
		return known.([]string)
	}
	list := make([]string, structType.NumField())
	for i := range list {
		list[i] = structType.Field(i).Tag.Get("fingerprint")
	}
	tags.Store(structType, list)
	return list
}
