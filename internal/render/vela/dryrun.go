package vela

import (
	"cmp"
	"regexp"
	"strconv"

	"github.com/topospread/topospread/internal/manifest"
)

// vela dry-run prints an Application once for each topology, and heads each component with a comment such as
//
//	# Application(shop with topology prod) -- Component(web)
var dryRunHeading = regexp.MustCompile(
	`(?m)^# Application\((\S+?)(?: with topology (\S+)| only with override policies)?\) -- (?:Component|Policy)\(\S+\)`)

// HasDryRunHeading reports whether a document comes from vela dry-run, and is the first of its component.
func HasDryRunHeading(doc *manifest.Document) bool { return dryRunHeading.Match(doc.Text) }

// A DryRun follows the headings in the output of vela dry-run. The zero value is at the start of it.
type DryRun struct {
	// topology is that of the last heading.
	topology string
	// seen counts how often each heading has come.
	seen map[string]int
}

// Advance returns the topology that the next document belongs to, and "" before the first heading.
// If a later step deploys to the topology prod again, that counts as the topology prod-2.
func (d *DryRun) Advance(doc *manifest.Document) string {
	match := dryRunHeading.FindSubmatch(doc.Text)
	if match == nil {
		return d.topology
	}
	if d.seen == nil {
		d.seen = map[string]int{}
	}
	heading := string(match[0])
	d.seen[heading]++
	d.topology = cmp.Or(string(match[2]), LocalCluster)
	if times := d.seen[heading]; times > 1 {
		d.topology += "-" + strconv.Itoa(times)
	}
	return d.topology
}
