package phrase

import (
	"slices"
	"strings"
)

// Nearest returns the candidate that got is most likely a misspelling of.
// Case and word separators do not count, so max_skew is near maxSkew.
func Nearest[S ~string](got S, candidates []S) (nearest S, ok bool) {
	if slices.Contains(candidates, got) {
		return got, true
	}
	typed := fold(string(got))
	best := min((len(typed)+1)/4, 3) + 1 // a word of four letters may have lost one
	for _, candidate := range candidates {
		want := fold(string(candidate))
		if max(len(typed)-len(want), len(want)-len(typed)) >= best {
			continue
		}
		if d := distance(typed, want); d < best {
			nearest, ok = candidate, true
			best = d
		}
	}
	return nearest, ok
}

// IsSlip reports whether got differs from want by no more than case, word separators and one letter or swap.
// More than that, as from maxDomains to minDomains, may be another word altogether.
func IsSlip[S ~string](got, want S) bool {
	return want != "" && distance(fold(string(got)), fold(string(want))) <= 1
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "", "\u00a0", "", "\u200b", "")

func fold(s string) string { return strings.ToLower(separators.Replace(s)) }

// distance counts insertions, deletions, substitutions and swaps of neighbours.
// It is written here because package spread may link nothing but Kubernetes' API modules.
func distance(a, b string) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, last, row = last, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			cost := 1
			if a[i-1] == b[j-1] {
				cost = 0
			}
			row[j] = min(last[j]+1, row[j-1]+1, last[j-1]+cost)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
