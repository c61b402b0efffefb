package explore_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/topospread/topospread/internal/explore"
)

// A table has two cups, and beans in hand that are yet to be dropped into one. An event takes a bean in hand.
type table struct {
	cups [2]int
	hand int
}

// beans is a system in which a cup holds two.
type beans struct {
	cupsAreAlike bool
	seen         []explore.Visit[table, string]
}

func (b *beans) Step(t table, by explore.Chooser) (table, explore.Progress) {
	open := slices.DeleteFunc([]int{0, 1}, func(cup int) bool { return t.cups[cup] == 2 })
	if t.hand == 0 {
		return t, explore.AtRest
	}
	t.cups[open[explore.Choose(by, explore.Choice{Options: len(open)})]]++
	t.hand--
	return t, explore.Moved
}

func (b *beans) Begin(t table, _ string, _ explore.Chooser) table { return table{t.cups, 1} }

func (b *beans) Settle(t table, by explore.Chooser) table {
	for t.hand > 0 {
		t, _ = b.Step(t, by)
	}
	return t
}

func (b *beans) Key(t table) []byte {
	if b.cupsAreAlike {
		slices.Sort(t.cups[:])
	}
	return fmt.Append(nil, t)
}

func (b *beans) Look(v explore.Visit[table, string]) bool {
	b.seen = append(b.seen, v)
	return true
}

func (b *beans) FollowUp(table) (string, bool) { return "", false }

func (b *beans) Events(t table) []string {
	if t.cups == [2]int{2, 2} {
		return nil
	}
	return []string{"take"}
}

func TestASearchClosesOverEveryState(t *testing.T) {
	for cupsAreAlike, want := range map[bool]int{false: 9, true: 6} {
		b := &beans{cupsAreAlike: cupsAreAlike}
		search := explore.Search[table, string]{System: b, Steps: 100}
		if isClosed := search.Close(t.Context(), table{}, b); !isClosed || len(b.seen) != want {
			t.Errorf("alike: %v; closed: %v, with %d states and not %d", cupsAreAlike, isClosed, len(b.seen), want)
		}
		fewest := 0
		for _, visit := range b.seen {
			events, choices := visit.Story()
			by := explore.NewSeeded(0, choices)
			var replayed explore.Visit[table, string]
			for i := range events {
				replayed = explore.Play(b, replayed, &events[i], by)
			}
			if replayed.State != visit.State || len(events) < fewest {
				t.Errorf("%v and %v lead to %v, not to %v, or come after a longer story", events, choices, replayed.State, visit.State)
			}
			fewest = len(events)
		}
	}
}

func TestASearchThatIsCutShortSaysSo(t *testing.T) {
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	for steps, ctx := range map[int]context.Context{5: t.Context(), 100: canceled} {
		b := &beans{}
		search := explore.Search[table, string]{System: b, Steps: steps}
		if search.Close(ctx, table{}, b) || search.IsWhole() {
			t.Errorf("with %d steps it claims to have seen all in %d states", steps, len(b.seen))
		}
	}
}
