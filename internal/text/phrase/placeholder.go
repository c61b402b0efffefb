package phrase

import "strings"

// IsPlaceholder reports whether text waits for a tool such as envsubst, Flux, kustomize or Helm to fill it in.
func IsPlaceholder(text string) bool {
	return strings.HasPrefix(text, "$") ||
		strings.Contains(text, "${") || strings.Contains(text, "$(") || strings.Contains(text, "{{")
}

// NotChecked is the note on a placeholder.
func NotChecked(text string) string {
	return Quote(text) + " is filled in later, so it is not checked; lint the rendered output too"
}
