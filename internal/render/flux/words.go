package flux

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/topospread/topospread/internal/manifest"
	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/helm"
)

// maxTrials bounds the renderings. Values that need more together are tried one by one, and one that needs more alone
// is taken to matter.
const maxTrials = 50

// decidesByWord reports whether pods go elsewhere if some unknown values are a word that the chart looks for, such as
// "ha" in `if eq .Values.mode "ha"`. A switch is also tried as false, since any text counts as true.
func (h *helmRelease) decidesByWord(
	ctx context.Context, s *render.Session, first []byte, unknown []string, watched helm.Watched,
) bool {
	words := wordsToTry(h.Release, watched.Words)
	if len(words)*len(unknown) > maxTrials {
		return true
	}
	var trials []*helm.Release
	for _, value := range unknown {
		for _, word := range words {
			trials = append(trials, withReplacements(h.Release, []string{value, word}))
		}
		if isSwitch(h.Release, value, watched.Switches) {
			trials = append(trials, withSwitchOff(h.Release, value))
		}
	}
	bearingIn := func(output []byte) []render.Resource {
		return slices.DeleteFunc(objectsIn(s, output), func(o render.Resource) bool { return !o.BearsOnPlacement() })
	}
	return slices.ContainsFunc(trials, func(trial *helm.Release) bool {
		trial.SkipsSchema = true // it may refuse the placeholders that are left
		out, err := trial.Render(ctx, s)
		// A chart that fails with a word is not installed with it.
		return err == nil && effectBetween(bearingIn(first), bearingIn(out.Text)) == onPlacement
	})
}

var plainWord = regexp.MustCompile(`\w[\w./:-]*`)

// wordsToTry returns the values that could make a comparison with some words come out another way.
func wordsToTry(release *helm.Release, compared []string) (words []string) {
	for _, word := range compared {
		words = append(words, word)
		words = append(words, plainWord.FindAllString(word, -1)...) // it may be a pattern, as ^(ha|prod)$ is
		if number, err := strconv.Atoi(word); err == nil {
			words = append(words, strconv.Itoa(number+1)) // it may be a bound
		}
		// For size-${SIZE} to be size-large, the variable is large.
		eachScalar(release, func(_, text string) {
			if around := unknownValue.Split(text, -1); len(around) == 2 {
				words = append(words, strings.TrimSuffix(strings.TrimPrefix(word, around[0]), around[1]))
			}
		})
	}
	slices.Sort(words)
	return slices.DeleteFunc(slices.Compact(words), func(word string) bool { return word == "" })
}

func isSwitch(release *helm.Release, value string, switches []string) (found bool) {
	eachScalar(release, func(key, text string) { found = found || text == value && slices.Contains(switches, key) })
	return found
}

func withSwitchOff(release *helm.Release, value string) *helm.Release {
	return withEditedStrings(release, func(n *manifest.Node) {
		if n.Text == value {
			*n = manifest.Node{Kind: manifest.Bool, Text: "false"}
		}
	})
}
