package report_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/topospread/topospread/internal/report"
)

func TestHiddenDigitsLeaveNumbersOfJSONAlone(t *testing.T) {
	var out strings.Builder
	stream := report.NewStream(&out)
	stream.Hide(map[string]string{"1.25": "(secret)"})
	if err := report.Indented(stream, map[string]float64{`"version"=1.25`: 1.25}); err != nil {
		t.Fatal(err)
	}
	if err := stream.Flush(); err != nil {
		t.Fatal(err)
	}
	want := `{
  "\"version\"=(secret)": 1.25
}
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
