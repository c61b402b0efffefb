package manifest

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/topospread/topospread/internal/text/phrase"
)

// IsEncrypted reports whether SOPS has encrypted the document. Its checksum covers the plain values too, and all the
// documents of the file, so that after any edit the file no longer decrypts.
func (d *Document) IsEncrypted() bool {
	if d == nil {
		return false
	}
	return strings.HasPrefix(d.Root.Get("sops", "mac").Scalar(), "ENC[") ||
		d.part != whole && bytes.Contains(d.Text, []byte("ENC[AES256_GCM,"))
}

var secretKind = regexp.MustCompile(`\bkind["']?\s*:\s*["']?Secret\b`)

// mayHoldSecret is for a document that cannot be parsed.
func mayHoldSecret(text []byte) bool { return secretKind.Match(text) }

// SecretLines returns the numbers of the lines of a file that have a Secret's data, the literals of kustomize's
// secretGenerator, or the password of a URL. Of a Secret that cannot be parsed, those are all the lines.
func SecretLines(text []byte) map[int]bool {
	lines := map[int]bool{}
	text, _ = Text(text) // what is not text has no lines to show
	for i, line := range LinesOf(text) {
		if phrase.HasPassword(line) {
			lines[i+1] = true
		}
	}
	if !bytes.Contains(text, []byte("Secret")) && !bytes.Contains(text, []byte("secretGenerator")) {
		return lines
	}
	for _, doc := range Parse("", text) {
		finder := &secretFinder{lines: lines}
		if doc.Err != nil && mayHoldSecret(doc.Text) {
			finder.start = doc.Line
		}
		finder.visit(doc.Root, "")
		finder.reach(doc.Line + len(LinesOf(bytes.TrimRight(doc.Text, "\r\n"))))
	}
	return lines
}

// A secretFinder visits a document in the order of its text. A value may span lines, so secret data is taken to
// reach as far as the next key or item that is not part of it.
type secretFinder struct {
	lines map[int]bool
	// start is the first line of the data that was seen last, and 0 once its end is known.
	start int
}

// visit takes the key of the field that holds the node.
func (s *secretFinder) visit(n *Node, holder string) {
	for _, item := range n.Elements() {
		s.reach(item.Line)
		s.visit(item, holder)
	}
	for _, f := range n.Entries() {
		s.reach(f.Key.Line)
		isData := n.Get("kind").Scalar() == "Secret" && slices.Contains([]string{"data", "stringData"}, f.Key.Text)
		isEmbedded := f.Value.Is(String) && mayHoldSecret([]byte(f.Value.Text)) // as in a patch
		if isData || isEmbedded || holder == "secretGenerator" && f.Key.Text == "literals" {
			s.start = f.Key.Line
		} else {
			s.visit(f.Value, f.Key.Text)
		}
	}
}

// reach ends the data that was seen last before a line.
func (s *secretFinder) reach(line int) {
	if s.start == 0 || line < s.start { // an alias leads back to earlier lines
		return
	}
	for secret := s.start; secret < max(line, s.start+1); secret++ {
		s.lines[secret] = true
	}
	s.start = 0
}
