package report_test

import (
	"testing"

	"github.com/topospread/topospread/internal/report"
)

func TestTheValuesFilesOfOneChartShareALine(t *testing.T) {
	group := report.Omissions{Count: 3, Description: "values files", Next: "name the values that are deployed"}
	for _, file := range []string{"web/values-dev.yaml", "web/values-prod.yaml", "db/values-prod.yaml"} {
		group.Items = append(group.Items, report.Omission{File: file, Remedy: "give --values " + file})
	}
	account := report.Account{NotJudged: []report.Omissions{group}}
	expectText(t, account.Text("verified", false), "!web/values-prod.yaml",
		"  web/values-dev.yaml and 1 more in its folder; give --values web/values-dev.yaml\n",
		"  db/values-prod.yaml; give --values db/values-prod.yaml\n")
	expectText(t, account.Text("verified", true), "  web/values-prod.yaml; give --values web/values-prod.yaml\n")
}
