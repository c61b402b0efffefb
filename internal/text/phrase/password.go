package phrase

import (
	"regexp"
	"slices"
	"strings"
)

// login matches the user and the password of a URL. A token often stands alone in the user's place.
var login = regexp.MustCompile(`(://)[^/\s"]+@`)

// WithoutPasswords takes the login out of each URL in a text.
func WithoutPasswords(text string) string {
	if !HasPassword(text) {
		return text
	}
	return login.ReplaceAllString(text, "$1")
}

// HasPassword reports whether a text has a URL with a password. The usual ssh://git@host has none.
func HasPassword(text string) bool {
	return strings.Contains(text, "@") && slices.ContainsFunc(login.FindAllString(text, -1), func(found string) bool {
		return found != "://git@"
	})
}
