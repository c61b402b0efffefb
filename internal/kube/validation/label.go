package validation

import (
	k8svalidation "k8s.io/apimachinery/pkg/util/validation"

	"github.com/topospread/topospread/internal/text/phrase"
)

func keyFaults(key string) []string {
	if isPlainName(key) {
		return nil
	}
	return k8svalidation.IsQualifiedName(key)
}

func valueFaults(value string) []string {
	if isPlainName(value) {
		return nil
	}
	return k8svalidation.IsValidLabelValue(value)
}

// isPlainName accepts the usual label without apimachinery's regular expressions,
// which would be a third of Build's time.
func isPlainName(name string) bool {
	for i := range len(name) {
		b := name[i]
		alphanumeric := 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9'
		if !alphanumeric && (b != '-' || i == 0 || i == len(name)-1) {
			return false
		}
	}
	return name != "" && len(name) <= k8svalidation.LabelValueMaxLength
}

const nameSyntax = "at most 63 letters, digits, '-', '_' or '.', with a letter or digit at each end"

// NotALabelKey explains a malformed label key.
func NotALabelKey(key string) string {
	return phrase.Quote(key) + " is not a label key; write " + nameSyntax +
		", after an optional prefix like example.com/"
}

// NotALabelValue explains a malformed label value.
func NotALabelValue(value string) string {
	return phrase.Quote(value) + " is not a label value; write " + nameSyntax
}

// NotAName explains a malformed name of an object or namespace.
func NotAName(name string) string {
	return phrase.Quote(name) + " is not a Kubernetes name; " +
		"write at most 63 lower-case letters, digits or '-', with a letter or digit at each end"
}
