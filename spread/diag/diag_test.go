package diag_test

import (
	"errors"
	"testing"

	"github.com/topospread/topospread/spread/diag"
)

func TestADiagnosticIsOneLineWithoutItsUnknownParts(t *testing.T) {
	for want, d := range map[string]diag.Diagnostic{
		"a.yaml:3:5: error: Deployment/web from the chart: spec: is wrong": {
			File: "a.yaml", Line: 3, Column: 5, Object: "Deployment/web", Origin: "the chart", Path: "spec",
		},
		"Deployment/web: error: is wrong": {Object: "Deployment/web"},
		`a\nb: error: is wrong`:           {File: "a\nb"},
	} {
		d.Severity, d.Message = diag.Error, "is wrong"
		if got := d.Error(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestErrHasOnlyTheErrors(t *testing.T) {
	list := diag.List{{Severity: diag.Warning}, {Severity: diag.Error, Rule: "invalid"}}
	var first diag.Diagnostic
	if !errors.As(list.Err(), &first) || first.Rule != "invalid" {
		t.Errorf("errors.As reaches %+v, want the first error", first)
	}
	if err := list[:1].Err(); err != nil {
		t.Errorf("a warning gives the error %v", err)
	}
}
