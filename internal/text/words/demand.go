package words

import (
	"strconv"
	"strings"

	"github.com/topospread/topospread/internal/text/phrase"
)

// Demand says how many pods must stay ready, given a valid number, percentage or "majority".
func Demand(text string) string {
	switch {
	case text == "majority":
		return "a majority of the pods"
	case strings.HasSuffix(text, "%"):
		return text + " of the pods"
	}
	pods, _ := strconv.Atoi(text) // it has been checked
	return phrase.Count(pods, "pod")
}

// Needs describes a cluster by its workers.
func Needs(nodes, zones int) string {
	if zones == 0 {
		return phrase.Count(nodes, "node")
	}
	return phrase.Count(nodes, "node") + " in " + phrase.Count(zones, "zone")
}
