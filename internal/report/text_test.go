package report

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/topospread/topospread/spread/diag"
)

func TestQuotedLinesCannotDriveTheTerminal(t *testing.T) {
	text := Text{color: true, source: func(string) []byte { return []byte("a: 1\r\n\x1b[2J: é x\r\n") }}
	got := text.Diagnostics(diag.List{{File: "f\x1b", Line: 2, Column: 9, Severity: diag.Error, Message: "one\nline"}})
	want := `f\x1b:2:9: ` + "\x1b[1;31merror:\x1b[0m" + ` one\nline
     2 | \x1b[2J: é x
       |            ` + "\x1b[1;31m^\x1b[0m\n"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWarningsOfOneTemplateComeOnce(t *testing.T) {
	at := func(line int, object string) diag.Diagnostic {
		return diag.Diagnostic{File: "deployment.yaml", Line: line, Object: object, Origin: object, Message: "change this"}
	}
	got := oncePerPlace(diag.List{at(1, "a"), at(2, "b"), at(1, "c"), at(1, "d")})
	if len(got) != 2 || got[0].Message != "change this (also for 2 more workloads)" || got[1] != at(2, "b") {
		t.Errorf("got %v", got)
	}
}
