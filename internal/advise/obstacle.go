package advise

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/topospread/topospread/internal/check"
	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/spread/diag"
)

// obstacle says why none of the candidates gives a workload the guarantee to survive the loss of a zone.
func obstacle(tried []candidate, member int) string {
	if len(tried) == 0 {
		return "no valid constraint selects its pods"
	}
	if cost := refusedGuarantee(tried, member); cost != "" {
		return cost
	}
	o := outcome(tried[0].judged[member], check.SurvivesZone)
	switch {
	case holds(o) && !holds(outcome(tried[0].judged[member], check.Schedules)):
		return "with a hard constraint, pods stay Pending"
	case o.Verdict() == check.Fails:
		return "even with a hard constraint, " + afterSteps(o.Failure.Steps()) + o.Reason()
	case o.Verdict() == check.Unknown:
		return o.Reason()
	case o.FailsWithoutScores:
		return "even with a hard constraint, the scheduler's filters allow too many of its pods in one zone"
	}
	return "even with a hard constraint, not every state can be searched"
}

// refusedGuarantee says what speaks against a candidate that gives the guarantee, or is "" if none gives it.
func refusedGuarantee(tried []candidate, member int) string {
	for _, c := range tried {
		if !c.guaranteesZone(member) {
			continue
		}
		how := "it takes this change: " + strings.Join(c.changesTo(member), ", ")
		if len(c.worsened) > 0 {
			return how + ". That would make " + phrase.And(c.worsened) + " worse; to accept that, disable the check"
		}
		return how + ". That has risks of its own, so it is made only to cure a failure"
	}
	return ""
}

func afterSteps(steps []string) string {
	if len(steps) < 2 {
		return ""
	}
	return "after the steps " + phrase.And(steps[:len(steps)-1]) + ", "
}

// refusedCure names the least harmful change that would end an error, and was refused because it makes another check
// worse.
func refusedCure(tried []candidate, now verdicts, member int) string {
	var cure string
	var best candidate
	for _, c := range tried {
		var ended []check.Name
		for _, o := range now[member].Outcomes {
			after := outcome(c.judged[member], o.Check)
			isEnded := after.Severity() != diag.Error && after.Verdict() != check.Unknown && !isOnlySampled(after) &&
				!after.HasTooFewReplicas()
			if o.Severity() == diag.Error && isEnded {
				ended = append(ended, o.Check)
			}
		}
		isMilder := cmp.Or(cmp.Compare(len(c.worsened), len(best.worsened)), cmp.Compare(c.cost(), best.cost())) < 0
		if len(ended) > 0 && len(c.worsened) > 0 && (cure == "" || isMilder) {
			best = c
			const format = "%s. That would end the error of %s, and make %s worse; to accept that, disable the check"
			cure = fmt.Sprintf(format, strings.Join(c.changesTo(member), ", "),
				phrase.And(ended), phrase.And(c.worsened))
		}
	}
	return cure
}
