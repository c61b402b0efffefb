package check

import "testing"

func TestWorseIsAStepDownTheOrderOrToUnknown(t *testing.T) {
	order := []Grade{Proved, HoldsAsScored, FailsRarely, FailsOrdinarily, FailsEveryTime}
	for i, before := range order {
		for j, after := range order {
			if got := Worse(before, after); got != (j > i) {
				t.Errorf("from place %d of the order to place %d, Worse is %t", i, j, got)
			}
		}
		if !Worse(before, NotJudged) || Worse(NotJudged, before) {
			t.Errorf("at place %d of the order: to become unknown must be worse, and to become known must not", i)
		}
	}
	if Worse(Proved, ProvedGivenRoom) || Worse(ProvedGivenRoom, Proved) || !Worse(ProvedGivenRoom, HoldsAsScored) {
		t.Error("both kinds of proof must have the first place")
	}
	if Worse(NotJudged, NotJudged) {
		t.Error("to stay unknown is worse")
	}
}

func TestEachGradeHasWords(t *testing.T) {
	for _, grade := range append([]Grade{NotJudged, ProvedGivenRoom}, bestFirst...) {
		if grade.Phrase() == "" {
			t.Errorf("package words does not know the grade %s", grade)
		}
	}
}
