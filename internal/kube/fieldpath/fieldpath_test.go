package fieldpath_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/topospread/topospread/internal/kube/fieldpath"
)

func FuzzAnyKeySurvives(f *testing.F) {
	for _, key := range []string{"a", "", "a.b/c", `"]`, "0", "\xff"} {
		f.Add(key)
	}
	f.Fuzz(func(t *testing.T, key string) {
		want := []fieldpath.Step{{Key: key}, {Index: 3, IsIndex: true}, {Key: key}}
		got, err := fieldpath.Of(want).Steps()
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%v: %s", err, diff)
		}
		if steps, err := fieldpath.Path(key).Steps(); err == nil {
			if again, _ := fieldpath.Of(steps).Steps(); !cmp.Equal(steps, again) {
				t.Errorf("%q reads as %v, then as %v", key, steps, again)
			}
		}
	})
}

func TestMalformedPaths(t *testing.T) {
	for _, path := range []fieldpath.Path{"a..b", "a.", "a[", "a[x]", "a[-1]", `a["b"`, "a[0]b"} {
		if steps, err := path.Steps(); err == nil {
			t.Errorf("%s reads as %v", path, steps)
		}
	}
}

func TestPathsWithinOthers(t *testing.T) {
	path := fieldpath.Path("spec.list[2].key")
	if !path.Within("spec.list") || !path.Within(path) || path.Within("spec.li") {
		t.Errorf("%s lies within spec.list and itself, and not within spec.li", path)
	}
	if got := path.WithoutIndexes(); got != "spec.list[].key" {
		t.Errorf("without its indexes it is %s", got)
	}
}
