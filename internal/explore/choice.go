package explore

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// A Choice is a point at which a real cluster could go several ways.
type Choice struct {
	Options int
	// Usual is how many of the first options come with ordinary timing; the others need a delay somewhere. 0 means all.
	Usual int
	// Keys, if set, returns a key for each option. Options with the same key lead to states that differ only in names.
	Keys func() []string
	// Harmful, if set, returns the option that is likeliest to lead to a failure.
	Harmful func() int
	// Shortcut, if HasShortcut is set, is an option after which all can happen that the others lead to.
	Shortcut    int
	HasShortcut bool
}

// A Chooser settles every choice of a run. It is a [Seeded] one, or that of a [Search].
type Chooser interface {
	// choose gets a choice with at least two options.
	choose(Choice) int
}

// Choose returns the index of an option.
func Choose(by Chooser, c Choice) int {
	if c.Options < 2 {
		return 0
	}
	// A call through the interface would move the functions of every choice to the heap.
	if seeded, isSeeded := by.(*Seeded); isSeeded {
		return seeded.choose(c)
	}
	return by.(*every).choose(c)
}

// A Path lists the options that a run took, at the choices that had more than one.
type Path []int

// A Seeded chooser follows a path as far as that goes, and then takes one of the usual options at random.
type Seeded struct {
	path   Path
	source *rand.PCG
	random *rand.Rand
	// Taken grows with each choice if Records is set.
	Taken   Path
	Records bool
	// SeeksHarm takes the harmful option wherever a choice names one.
	SeeksHarm bool
	strayed   bool
}

// NewSeeded returns a chooser. The path may be empty.
func NewSeeded(seed uint64, path Path) *Seeded {
	source := rand.NewPCG(seed, 0)
	return &Seeded{path: path, source: source, random: rand.New(source)}
}

// Fork returns a chooser that goes on as this one would, apart from it.
func (s *Seeded) Fork() *Seeded {
	fork, source := *s, *s.source
	fork.source, fork.random, fork.Taken = &source, rand.New(&source), slices.Clone(s.Taken)
	return &fork
}

func (s *Seeded) choose(c Choice) (option int) {
	switch {
	case len(s.path) > 0:
		option, s.path = s.path[0], s.path[1:]
	case s.SeeksHarm && c.Harmful != nil:
		option = c.Harmful()
	default:
		option = s.random.IntN(cmp.Or(c.Usual, c.Options))
	}
	if option < 0 || option >= c.Options {
		option = 0
		s.strayed = true
	}
	if s.Records {
		s.Taken = append(s.Taken, option)
	}
	return option
}

// FollowedPath reports whether the run had all the choices of the path, with the options that it names.
func (s *Seeded) FollowedPath() bool { return !s.strayed && len(s.path) == 0 }

// every takes each way through a piece of work in turn. Do the work with it, from the same start, until next is false.
type every struct {
	// ignoresKeys also tries the options that are said to be alike.
	ignoresKeys bool

	points []point
	depth  int
}

// A point holds the options of a choice that are still to be tried, the current one first.
type point []int

// restart begins on another piece of work.
func (e *every) restart(ignoresKeys bool) { *e = every{ignoresKeys: ignoresKeys, points: e.points[:0]} }

func (e *every) choose(c Choice) int {
	if e.depth == len(e.points) {
		e.points = append(e.points, e.distinct(c))
	}
	e.depth++
	return e.points[e.depth-1][0]
}

func (e *every) distinct(c Choice) point {
	if c.HasShortcut {
		return point{c.Shortcut}
	}
	var keys []string
	if c.Keys != nil && !e.ignoresKeys {
		keys = c.Keys()
	}
	options := make(point, 0, c.Options)
	for i := range c.Options {
		if keys == nil || !slices.ContainsFunc(options, func(earlier int) bool { return keys[earlier] == keys[i] }) {
			options = append(options, i)
		}
	}
	return options
}

// taken returns the path of the current way.
func (e *every) taken() Path {
	path := make(Path, len(e.points))
	for i, options := range e.points {
		path[i] = options[0]
	}
	return path
}

// next moves on to another way, and reports whether there is one.
func (e *every) next() bool {
	e.depth = 0
	for last, options := range slices.Backward(e.points) {
		if len(options) > 1 {
			e.points[last] = options[1:]
			return true
		}
		e.points = e.points[:last]
	}
	return false
}
