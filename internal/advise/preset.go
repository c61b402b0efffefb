package advise

import "github.com/topospread/topospread/spread"

// The usual answer is spread.RequireZones, so the edits take their values from its two constraints.
var (
	usualZone = spread.RequireZones().Constraints()[0].Spec()
	usualNode = spread.RequireZones().Constraints()[1].Spec()
)
