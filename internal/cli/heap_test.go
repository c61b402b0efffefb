package cli

import (
	"runtime/debug"
	"testing"
)

func TestTheHeapGrowsToItsFloorAndThenAsUsual(t *testing.T) {
	for liveMiB, want := range map[uint64]int{0: 800, 1: 800, 8: 300, 16: 100, 500: 100} {
		if got := gcPercentFor(liveMiB<<20, heapFloorFor([]string{"verify"})); got != want {
			t.Errorf("with %d MiB alive, GOGC is %d, want %d", liveMiB, got, want)
		}
	}
}

func TestSuggestHasAHigherFloor(t *testing.T) {
	if got := gcPercentFor(16<<20, heapFloorFor([]string{"suggest", "."})); got != 300 {
		t.Errorf("with 16 MiB alive, GOGC is %d, want 300", got)
	}
}

func TestTheUsersOwnTuningOfTheCollectorStays(t *testing.T) {
	const users = 77
	defer debug.SetGCPercent(debug.SetGCPercent(users))
	for _, variable := range []string{"GOGC", "GOMEMLIMIT"} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv(variable, "77")
			keepHeapFloor(heapFloor)
			if got := debug.SetGCPercent(users); got != users {
				t.Errorf("GOGC has become %d", got)
			}
		})
	}
}
