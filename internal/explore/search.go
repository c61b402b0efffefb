package explore

import (
	"context"
	"iter"
	"slices"
)

// A Search goes through the states of a system, each once.
type Search[S, E any] struct {
	System System[S, E]
	// Steps is how many it may still take. A bound on work, unlike one on time, gives the same answer on any machine.
	Steps int
	// IgnoresKeys also tries the options of a choice that are said to be alike.
	IgnoresKeys bool

	seen       map[string]bool
	isCutShort bool
	// ways is kept only so that each step need not make it anew.
	ways every
}

// A Plan says which events a search tries.
type Plan[S, E any] interface {
	// Look is called for each new state at rest, and returns false to end the search.
	Look(Visit[S, E]) bool
	// Sequel returns the event that must come next, if there is one. It belongs to the event before it.
	FollowUp(state S) (E, bool)
	// Events returns those that can come next.
	Events(state S) []E
}

// IsWhole reports whether nothing has been left out so far, for want of steps or of time or by the system itself.
func (s *Search[S, E]) IsWhole() bool { return !s.isCutShort }

// Close goes on from a first state until nothing is new, and reports whether it got that far.
// States that take fewer events come first.
func (s *Search[S, E]) Close(ctx context.Context, first S, plan Plan[S, E]) bool {
	var queue []Visit[S, E]
	var reach func(from Visit[S, E], event *E) bool
	reach = func(from Visit[S, E], event *E) bool {
		for end := range s.Ends(ctx, from, event) {
			if !plan.Look(end) {
				return false
			}
			if sequel, hasOne := plan.FollowUp(end.State); !hasOne {
				queue = append(queue, end)
			} else if !reach(end, &sequel) {
				return false
			}
		}
		return s.IsWhole()
	}
	goesOn := reach(Visit[S, E]{State: first}, nil)
	for goesOn && len(queue) > 0 {
		at := queue[0]
		queue[0], queue = Visit[S, E]{}, queue[1:]
		events := plan.Events(at.State)
		for i := 0; goesOn && i < len(events); i++ {
			goesOn = reach(at, &events[i])
		}
	}
	return goesOn
}

// Ends yields the new states at rest to which an event can lead. Without an event, it lets the state go on.
func (s *Search[S, E]) Ends(ctx context.Context, from Visit[S, E], event *E) iter.Seq[Visit[S, E]] {
	return func(yield func(Visit[S, E]) bool) {
		stack := []Visit[S, E]{from}
		if event != nil {
			stack, _ = s.successors(nil, from, event)
		}
		for len(stack) > 0 && s.IsWhole() {
			next := stack[len(stack)-1]
			var isAtRest bool
			stack, isAtRest = s.successors(stack[:len(stack)-1], next, nil)
			if isAtRest && !yield(next) {
				return
			}
			s.isCutShort = s.isCutShort || isDone(ctx)
		}
	}
}

func isDone(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return true
	default:
		return false
	}
}

// successors appends the new states that one event or step can lead to.
func (s *Search[S, E]) successors(to []Visit[S, E], from Visit[S, E], event *E) (_ []Visit[S, E], isAtRest bool) {
	first := len(to)
	ways := &s.ways
	ways.restart(s.IgnoresKeys)
	for more := true; more; more = ways.next() {
		var state S
		progress := Moved
		if event != nil {
			state = s.System.Begin(from.State, *event, ways)
		} else {
			state, progress = s.System.Step(from.State, ways)
		}
		if progress == AtRest {
			return to, true
		}
		s.Steps--
		if s.Steps < 0 || progress == Narrowed {
			s.isCutShort = true
			break
		}
		if s.isNew(state) {
			to = append(to, Visit[S, E]{state, &trail[E]{from.trail, event, ways.taken()}})
		}
	}
	slices.Reverse(to[first:]) // the usual course is followed first
	return to, false
}

func (s *Search[S, E]) isNew(state S) bool {
	key := s.System.Key(state)
	if s.seen[string(key)] {
		return false
	}
	if s.seen == nil {
		s.seen = map[string]bool{}
	}
	s.seen[string(key)] = true
	return true
}
