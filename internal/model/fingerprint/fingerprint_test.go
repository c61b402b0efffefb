package fingerprint_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/topospread/topospread/internal/model/fingerprint"
)

type sample struct {
	text    string
	number  int
	size    uint
	share   float64
	flag    bool
	pointer *int
	list    []string
	labels  map[string]string
	inner   struct{ when time.Time }
	value   fmt.Stringer
	global  *int   `fingerprint:"address"`
	cache   func() `fingerprint:"-"`
}

func TestEveryDifferenceChangesTheKey(t *testing.T) {
	one := 1
	values := []sample{
		{},
		{text: "a"},
		{number: 1},
		{number: -1},
		{size: 1},
		{share: 0.5},
		{flag: true},
		{pointer: new(int)},
		{pointer: &one},
		{list: []string{}},
		{list: []string{"ab"}},
		{list: []string{"a", "b"}},
		{list: []string{"b", "a"}},
		{labels: map[string]string{"a": "b"}},
		{labels: map[string]string{"ab": ""}},
		{labels: map[string]string{"a": "c"}},
		{inner: struct{ when time.Time }{time.Unix(1, 0)}},
		{value: time.Month(1)},
		{value: time.Weekday(1)},
		{global: new(int)},
		{global: new(int)},
	}
	seen := map[fingerprint.Key]int{}
	for i, value := range values {
		if earlier, isTaken := seen[fingerprint.Of(value)]; isTaken {
			t.Errorf("the values %d and %d have the same key", earlier, i)
		}
		seen[fingerprint.Of(value)] = i
	}
}

func TestEqualValuesHaveOneKey(t *testing.T) {
	build := func() sample {
		return sample{pointer: new(int), labels: map[string]string{"a": "1", "b": "2", "c": "3", "d": "4"}}
	}
	for range 20 {
		other := build()
		other.cache = func() {}
		if fingerprint.Of(build()) != fingerprint.Of(other) {
			t.Fatal("the key depends on an address, on the order of a map, or on a field that is left out")
		}
	}
}

func TestAFunctionIsNotPassedOverInSilence(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("a function without a tag got a key")
		}
	}()
	fingerprint.Of(struct{ work func() }{func() {}})
}
