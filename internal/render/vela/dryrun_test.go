package vela_test

import (
	"testing"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render/vela"
)

func TestADryRunsDocumentsBelongToTheLastHeading(t *testing.T) {
	const prod = "# Application(shop with topology prod) -- Component(web)"
	var run vela.DryRun
	for i, c := range []struct{ text, want string }{
		{"kind: Namespace", ""},
		{"# Application(shop) -- Component(web)", "local"},
		{prod, "prod"},
		{"kind: Deployment", "prod"},
		{prod, "prod-2"},
	} {
		if got := run.Advance(&manifest.Document{Text: []byte(c.text)}); got != c.want {
			t.Errorf("document %d belongs to %q, want %q", i, got, c.want)
		}
	}
}
