// Package jsonc reads JSON with comments and trailing commas, and edits it
// without touching a byte outside the member concerned.
//
// A Doc keeps the text beside a copy of the same length in which all that is
// not JSON is blank. Values are found in the copy, and their positions hold for both.
package jsonc

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"mcpnap/proxy/wire"
)

const byteOrderMark = "\uFEFF"

// A Doc is a JSON object as someone wrote it.
type Doc struct {
	text, plain string
}

// Parse reads text. An error names the line.
func Parse(text string) (*Doc, error) {
	if err := CheckUTF8(text); err != nil {
		return nil, err
	}
	d := &Doc{text, text}
	if rest, ok := strings.CutPrefix(text, byteOrderMark); ok {
		d.plain = strings.Repeat(" ", len(byteOrderMark)) + rest
	}
	if !wire.Valid(d.plain) {
		plain, err := hujson.Standardize([]byte(d.plain + "\n")) // a last comment needs its line break
		if err != nil {
			return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
		}
		d.plain = string(plain[:len(text)])
	}
	if !d.Get().IsObject() || !wire.Valid(d.plain) {
		return nil, errors.New("line 1: the file must hold one JSON object")
	}
	return d, nil
}

// CheckUTF8 names the first line of text that is in another encoding.
func CheckUTF8(text string) error {
	if utf8.ValidString(text) {
		return nil
	}
	number := 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) {
			break
		}
	}
	return fmt.Errorf("line %d: the text is not UTF-8; save the file in that encoding", number)
}

func (d *Doc) String() string { return d.text }

// Get descends from the root by key.
func (d *Doc) Get(path ...string) wire.Value { return Get(wire.ValueOf(d.plain), path...) }

// Get descends from v by key. Of two equal keys the last counts, as it does for the clients.
func Get(v wire.Value, path ...string) wire.Value {
	for _, want := range path {
		var found wire.Value
		for key, member := range v.Members {
			if key == want {
				found = member
			}
		}
		v = found
	}
	return v
}

// Source returns v as it is written, with its comments.
func (d *Doc) Source(v wire.Value) string {
	start, end := v.Span()
	return d.text[start:end]
}

// Line returns the number of the line on which v begins.
func (d *Doc) Line(v wire.Value) int {
	start, _ := v.Span()
	return 1 + strings.Count(d.text[:start], "\n")
}
