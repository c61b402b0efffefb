package report

import (
	"cmp"
	"errors"
	"fmt"
	"html/template"
	"slices"
	"strconv"
	"strings"

	"github.com/topospread/topospread/internal/text/phrase"
	"github.com/topospread/topospread/internal/text/words"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

// roomForStories is how many bytes of a page the stories of the table take, without --verbose.
const roomForStories = 1 << 20

// An htmlStory tells how a check comes to fail, or why it is unknown.
type htmlStory struct {
	Check      verify.Check
	Title      string
	Steps      []htmlStep
	Conclusion string
	// Key lists the kinds of pods that the steps show on nodes.
	Key    []htmlPods
	Replay string
	// IsLeftOut says that the page had no room for the steps.
	IsLeftOut bool
}

// An htmlStep is a sentence of a story, and where the pods are after it.
type htmlStep struct {
	Sentence string
	Zones    []htmlZone
	Pending  htmlPods
	// Description says in words what the picture shows.
	Description string
}

type htmlZone struct {
	Name   string
	IsDown bool
	// Trouble counts the nodes that are down or drained in a zone that is up, as in "1 drained".
	Trouble string
	Nodes   []htmlNode
}

type htmlNode struct {
	Name string
	// State is "down", "drained" or empty.
	State string
	Pods  []htmlPods
}

// htmlPods are the pods of one kind in one place. Symbol names their shape in shapes.html.
type htmlPods struct {
	Symbol, Word string
	Count        int
}

// IsCrowd reports whether the pods are too many to draw one by one.
func (p htmlPods) IsCrowd() bool { return p.Count > 4 }

// podsOn returns the kinds of pods that a node has.
func podsOn(node sim.SceneNode) []htmlPods {
	return slices.DeleteFunc([]htmlPods{
		{"ready", "ready", node.Ready},
		{"unready", "not ready", node.NotReady},
		{"stopping", "Terminating", node.Terminating},
		{"lost", "lost", node.Lost},
	}, func(pods htmlPods) bool { return pods.Count == 0 })
}

func (t Text) storyInHTML(o verify.Outcome) htmlStory {
	story := htmlStory{Check: o.Check, Title: titleOfCause(o.Cause), Conclusion: phrase.Sentence(o.Reason)}
	for i, sentence := range o.Story {
		step := htmlStep{Sentence: sentence}
		if i < len(o.Scenes) {
			step.draw(o.Scenes[i])
			story.addToKey(o.Scenes[i])
		}
		story.Steps = append(story.Steps, step)
	}
	if t.verbose {
		story.Replay = t.callInHTML(o.Replay)
	}
	return story
}

func titleOfCause(cause string) string {
	return strings.TrimSuffix(phrase.Sentence(words.Troubles[rankOf(cause)].Title), ".")
}

func (s *htmlStory) addToKey(scene sim.Scene) {
	for _, node := range scene.Nodes {
		for _, pods := range podsOn(node) {
			if kind := (htmlPods{Symbol: pods.Symbol, Word: pods.Word}); !slices.Contains(s.Key, kind) {
				s.Key = append(s.Key, kind)
			}
		}
	}
}

func (s *htmlStep) draw(scene sim.Scene) {
	var descriptions []string
	for _, nodes := range groupBy(scene.Nodes, func(node sim.SceneNode) string { return node.Zone }) {
		zone := htmlZone{Name: cmp.Or(nodes[0].Zone, "no zone")}
		zone.IsDown = !slices.ContainsFunc(nodes, func(node sim.SceneNode) bool { return !node.IsDown })
		var counts []string
		for _, node := range nodes {
			drawn := nodeInHTML(node)
			zone.Nodes = append(zone.Nodes, drawn)
			for _, pods := range drawn.Pods {
				counts = append(counts, fmt.Sprint(pods.Count, " ", pods.Word, " on ", drawn.Name))
			}
		}
		if !zone.IsDown {
			zone.Trouble = troubleOf(zone.Nodes)
		}
		s.Zones = append(s.Zones, zone)
		descriptions = append(descriptions, zone.Name+": "+cmp.Or(strings.Join(counts, ", "), "no pod"))
	}
	s.Pending = htmlPods{"pending", "Pending", scene.Pending}
	if scene.Pending > 0 {
		descriptions = append(descriptions, strconv.Itoa(scene.Pending)+" Pending")
	}
	s.Description = strings.Join(descriptions, "; ")
}

func troubleOf(nodes []htmlNode) string {
	var counts []string
	for _, alike := range groupBy(nodes, func(node htmlNode) string { return node.State }) {
		if state := alike[0].State; state != "" {
			counts = append(counts, fmt.Sprint(len(alike), " ", state))
		}
	}
	return strings.Join(counts, ", ")
}

func nodeInHTML(node sim.SceneNode) htmlNode {
	drawn := htmlNode{Name: node.Name, Pods: podsOn(node)}
	// A name such as ip-10-0-1-5.eu-west-1.compute.internal is told from the others by its first part.
	const longName, tellingPart = 24, 8
	if host, _, _ := strings.Cut(node.Name, "."); len(node.Name) > longName && len(host) >= tellingPart {
		drawn.Name = host
	}
	if node.Others > 0 {
		drawn.Name = phrase.Count(node.Others, "other node")
	}
	switch {
	case node.IsDown:
		drawn.State = "down"
	case node.IsCordoned:
		drawn.State = "drained"
	}
	return drawn
}

// A storyBook writes each story of the table once, however many workloads have it. That keeps a large page small.
type storyBook struct {
	text    Text
	numbers map[string]int
	written []template.HTML
	room    int
	err     error
}

func newStoryBook(t Text) *storyBook {
	return &storyBook{text: t, numbers: map[string]int{}, room: t.limit(roomForStories)}
}

// numberOf returns the number of an outcome's story, counted from 1. Once the room is used up, an outcome whose story
// is not yet in the book gets one that only names the cause.
func (b *storyBook) numberOf(o verify.Outcome) int {
	key := fmt.Sprintf("%s %s %q %q %v", o.Check, o.Cause, o.Reason, o.Story, o.Scenes)
	if b.text.verbose {
		key += fmt.Sprintf("%q", o.Replay)
	}
	if number, isWritten := b.numbers[key]; isWritten {
		return number
	}
	if b.room > 0 {
		return b.write(key, b.text.storyInHTML(o))
	}
	key = string(o.Check) + " " + o.Cause
	if number, isWritten := b.numbers[key]; isWritten {
		return number
	}
	return b.write(key, htmlStory{Check: o.Check, Title: titleOfCause(o.Cause), IsLeftOut: true})
}

func (b *storyBook) write(key string, story htmlStory) (number int) {
	html, err := executeHTML("told", story)
	b.err = errors.Join(b.err, err)
	b.written = append(b.written, html)
	b.room -= len(html)
	b.numbers[key] = len(b.written)
	return len(b.written)
}
