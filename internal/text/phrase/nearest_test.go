package phrase_test

import (
	"testing"

	"github.com/topospread/topospread/internal/text/phrase"
)

func TestNearest(t *testing.T) {
	for typed, want := range map[string]string{
		"max_skew": "maxSkew", "maxSkwe": "maxSkew", "Honour": "Honor", "in": "In", "not in": "NotIn", "Gt": "", "replicas": "", "": "",
	} {
		if got, _ := phrase.Nearest(typed, []string{"maxSkew", "Honor", "In", "NotIn"}); got != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}
