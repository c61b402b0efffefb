package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

const templateAdvice = "{{ }} makes this a template, not YAML; render it first, for example with helm template"

// explainYAML names the usual causes, which the parser describes only by their effect.
func explainYAML(err error, text []byte, firstLine int) *Error {
	var load *yaml.LoadError
	if !errors.As(err, &load) {
		return &Error{Position: Position{firstLine, 1}, Message: "not valid YAML: " + err.Error()}
	}
	mark := load.Mark
	unclosed := strings.Contains(load.Message, "end of stream") ||
		strings.Contains(load.Message, "could not find expected ':'")
	if unclosed && load.ContextMark.Line > 0 {
		mark = load.ContextMark
	}
	at := Position{Line: max(mark.Line, 1), Column: max(mark.Column, 1)}
	if load.Stage == yaml.ReaderStage {
		at = positionAt(text, min(mark.Index, len(text)), Position{1, 1})
	}
	lines := LinesOf(text)
	line, above := lines.At(at.Line), lines.At(at.Line-1)
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t\u00a0"))]
	at.Line += firstLine - 1

	message := "not valid YAML: " + load.Message
	switch {
	case strings.Contains(load.Message, "max depth"):
		return TooDeep(at)
	case load.Stage == yaml.ReaderStage:
		message += "; remove the character, or check that this is a text file"
	case strings.Contains(load.Message, "anchor") && mayHoldSecret(text): // the anchor's name may be a password
		message = "not valid YAML: this is taken for an anchor or an alias; " +
			"put a value that starts with * or & in quotes"
	case strings.Contains(load.Message, "unknown anchor"):
		message += fmt.Sprintf("; define it above, and in a List of more than %d MiB in the same item",
			MaxObjectSize>>20)
	case strings.Contains(line, "{{") && markBreaks(line):
		message = templateAdvice
	case strings.Contains(indent, "\t"):
		message = "this line is indented with a tab, which YAML forbids; indent with spaces"
	case strings.Contains(line+above, "\u00a0"):
		if before, _, found := strings.Cut(above, "\u00a0"); found {
			at = Position{at.Line - 1, utf8.RuneCountInString(before) + 1}
		}
		message = "this line has a no-break space (U+00A0), as text copied from a web page does; " +
			"replace it with a plain space"
	case strings.HasPrefix(line, "```"):
		message = "this line is a Markdown code fence, not YAML; remove it"
	case strings.HasPrefix(line, "<<<<<<<"), strings.HasPrefix(line, "======="):
		message = "this line is a merge conflict marker; resolve the conflict"
	case strings.Contains(load.Message, "end of stream"):
		message = "not valid YAML: this quote is never closed"
	case strings.Contains(load.Message, "document start"):
		message = "not valid YAML: text follows the end of the document; " +
			"check the indentation, or put --- between documents"
	case strings.Contains(load.Message, "','"):
		message += "; check the commas and brackets"
	case strings.Contains(load.Message, "expected"), strings.Contains(load.Message, "not allowed"):
		message += "; check the indentation here and on the line above, and that each colon is followed by a space"
	}
	return &Error{Position: at, Message: message}
}

// jsonErrorOffset returns the offset at which text stops being JSON.
func jsonErrorOffset(text []byte) (int, *json.SyntaxError) {
	syntax := &json.SyntaxError{}
	errors.As(json.Unmarshal(text, new(json.RawMessage)), &syntax)
	return max(int(syntax.Offset)-1, 0), syntax
}

// hasSlashComment recognises JSON with comments, which YAML would take for part of a key or value.
func hasSlashComment(text []byte) bool {
	offset, _ := jsonErrorOffset(text)
	return text[offset] == '/'
}

func explainJSON(text []byte, start Position) *Error {
	offset, err := jsonErrorOffset(text)
	at := positionAt(text, offset, start)
	cause := err.Error()
	switch here := string(text[offset:min(offset+3, len(text))]); {
	case strings.Contains(cause, "max depth"):
		return TooDeep(at)
	case strings.Contains(cause, "unexpected end"):
		cause = "the text ends before a bracket or quote is closed; check that the file is whole"
	case here[0] == '/', here[0] == '#':
		cause = "JSON has no comments; remove this one, or use YAML"
	case here[0] == '\'', here == "“", here == "”":
		cause = `JSON strings take straight double quotes; write "`
	case strings.HasPrefix(here, "\u00a0"):
		cause = "this is a no-break space (U+00A0), as in text copied from a web page; replace it with a plain space"
	case (here[0] == '}' || here[0] == ']') && bytes.HasSuffix(bytes.TrimSpace(text[:offset]), []byte(",")):
		at = positionAt(text, bytes.LastIndexByte(text[:offset], ','), start)
		cause = "JSON allows no comma after the last entry; remove it"
	}
	return &Error{Position: at, Message: "not valid JSON: " + cause}
}
