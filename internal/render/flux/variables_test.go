package flux

import (
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/render"

	"github.com/topospread/topospread/internal/manifest"
)

// What cannot be known must stay a placeholder, and never turn into nothing.
func FuzzSubstitute(f *testing.F) {
	f.Add("a: ${KNOWN}\nb: ${SEALED:=1}\n---\nc: $${KNOWN/x/y}", "list[1].a\\.b")
	f.Fuzz(func(t *testing.T, text, path string) {
		v := &variables{values: map[string]render.Datum{"KNOWN": {Text: "x"}, "SEALED": {IsEncrypted: true}}}
		_ = v.substitute(&render.Output{Text: []byte(text)}) // it may refuse, but not crash
		out := render.Output{Text: []byte("a: ${SEALED:=1}")}
		if err := v.substitute(&out); err != nil || !strings.Contains(string(out.Text), "${SEALED}") {
			t.Errorf("got %q, %v", out.Text, err)
		}
		steps, value := stepsOf(path), typed(text)
		n := withValue(nil, steps, value)
		for _, step := range steps {
			if step.IsIndex {
				n = n.Items[step.Index]
			} else {
				n = n.Get(step.Key)
			}
		}
		if !manifest.Equal(n, value) {
			t.Errorf("%q does not lead to the value that was set there", path)
		}
	})
}
