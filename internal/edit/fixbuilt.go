package edit

import (
	"github.com/topospread/topospread/internal/edit/origin"
	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/manifest/decode"
	"github.com/topospread/topospread/internal/source"
	"github.com/topospread/topospread/internal/text/rule"
	"github.com/topospread/topospread/spread/diag"
)

// NoOrigin is the warning for a built workload whose list no patch and no value sets.
const NoOrigin = "no patch or value was found that gives this workload its list and changes nothing else; " +
	"make the change here"

// A builtFix is the repairs to the list of a built workload. It has no wish if they would do harm.
type builtFix struct {
	*origin.Wish
	rules []string
	// warning is for when they are not made.
	warning diag.Diagnostic
}

// fixesToBuilt repairs a draft of a build's output, to learn what its lists should be.
func (c *clusterFix) fixesToBuilt(draft *source.Document) (fixes []builtFix) {
	repaired, p := c.repair(draft, c.levelOf)
	for i, o := range draft.Objects {
		if o.Workload == nil || i >= len(repaired.Objects) {
			continue
		}
		path, ref := o.Workload.Constraints(), draft.RefOf(o)
		site := draft.Input.Build.ObjectOf(draft.Document, o.Object).Site
		fix := builtFix{rules: p.changes}
		list := repaired.Objects[i].Node.At(path)
		switch {
		case c.harms[ref] != "":
			fix.warning = site.Diagnostic(diag.Warning, rule.Edit, path, true, c.harms[ref])
		case manifest.Equal(list, o.Node.At(path)):
			continue
		default:
			fix.warning = site.Diagnostic(diag.Warning, rule.Edit, path, true, "not fixed: "+NoOrigin)
			fix.Wish = &origin.Wish{Ref: ref, List: decode.Constraints(list, decode.Kubernetes).Constraints}
			p.changes = nil // those of a List are counted once
		}
		fixes = append(fixes, fix)
	}
	return fixes
}
