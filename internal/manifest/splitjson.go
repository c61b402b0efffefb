package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
)

// scanJSON returns where the current document ends, if it is a JSON object.
// As in kubectl, what is not is then tried as YAML.
func (s *splitter) scanJSON() (end int, ok bool) {
	first := s.start
	if s.has(first+len(bom)) && bytes.HasPrefix(s.held, bom) {
		first += len(bom)
	}
	if open := s.skipSpace(first); !s.has(open) || s.slice(open, open+1)[0] != '{' {
		return 0, false
	}
	decoder := json.NewDecoder(&tapeReader{tape: &s.tape, offset: first})
	offset := func() int { return first + int(decoder.InputOffset()) }
	err := scanObject(decoder, func() { s.endPiece(offset(), true) }, func() bool { return s.stopped })
	switch {
	case err == nil:
		return s.afterJSON(offset())
	case s.list == nil || !s.list.streaming:
		return 0, false
	}
	s.explainBrokenList(err)
	return 0, true
}

// scanObject passes over an object. It calls endPiece after the bracket that opens its items, and after each item.
func scanObject(decoder *json.Decoder, endPiece func(), stopped func() bool) error {
	if _, err := decoder.Token(); err != nil {
		return err
	}
	seenItems := false
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		if key == "items" && !seenItems {
			seenItems = true
			err = scanItems(decoder, endPiece, stopped)
		} else {
			err = decoder.Decode(new(skipped))
		}
		if err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}

func scanItems(decoder *json.Decoder, endPiece func(), stopped func() bool) error {
	switch token, err := decoder.Token(); {
	case err != nil:
		return err
	case token == json.Delim('{'):
		return errors.New("items is a map") // YAML reads this JSON just as well
	case token != json.Delim('['):
		return nil
	}
	for endPiece(); decoder.More() && !stopped(); endPiece() {
		if err := decoder.Decode(new(skipped)); err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}

// skipped decodes from any value, and keeps nothing.
type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

// afterJSON extends a JSON value by the blank rest of its lines.
// ok is false if it turns out to be the start of some YAML.
func (s *splitter) afterJSON(end int) (_ int, ok bool) {
	next := s.skipSpace(end)
	if !s.has(next) {
		return next, true
	}
	end += bytes.LastIndexAny(s.slice(end, next), "\r\n") + 1
	s.has(next + len("--- "))
	rest := s.slice(next, s.end())
	startsDocument := rest[0] == '{' || bytes.HasPrefix(rest, bom) || next == end && isMarker(rest, "---")
	return end, startsDocument || s.list != nil && s.list.streaming
}

func (s *splitter) skipSpace(offset int) int {
	for s.has(offset) && isSpace(s.slice(offset, offset+1)[0]) {
		offset++
	}
	return offset
}

// explainBrokenList ends the sequence at a fault in a List whose earlier items are gone.
func (s *splitter) explainBrokenList(err error) {
	if s.stopped || s.err != nil && !errors.Is(s.err, io.EOF) {
		return
	}
	// With an opening of the same length in place of the earlier items, the positions stay true.
	const opening = `{"":[0`
	at := Position{Line: s.at.Line, Column: s.at.Column - len(opening)}
	fault := explainJSON(append([]byte(opening), s.held...), at)
	if fault.Limit {
		fault.Message = "not valid JSON: " + err.Error()
	}
	s.yield(&Document{Position: s.at, Err: fault}, nil)
	s.stopped = true
}
