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

// Needs describes the clusters with at least so many zones, and so many workers in each.
func Needs(zones, nodesPerZone int) string {
	if zones == 0 {
		return phrase.Count(nodesPerZone, "node")
	}
	return phrase.Count(zones, "zone") + " with " + phrase.Count(nodesPerZone, "node") + " in each"
}
