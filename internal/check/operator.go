package check

import (
	"github.com/topospread/topospread/internal/model/inventory"
	"github.com/topospread/topospread/internal/text/words"
)

// OwnCure returns the cure for a failure in the words of the operator's resource that the workload is made of.
// It returns "" where the usual cure of the trouble serves.
func (o Result) OwnCure(w *inventory.Deployed) string {
	if w.Adapted == nil || o.Verdict() != Fails {
		return ""
	}
	return words.CureInResource(o.Trouble(w), w.Adapted, w.Replicas, len(o.Failure.Cause.Budgets) > 1)
}
