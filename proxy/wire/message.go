// Package wire reads and writes JSON-RPC lines without re-encoding them.
//
// A Message is its original text plus the positions of the envelope's members.
// To change an id or a token, callers splice new text over a position; every
// other byte reaches the other side as it was written. Text is held in
// strings, so a message can be shared between goroutines without a copy.
package wire

import (
	"errors"
	"strings"
)

// A Message is one request, notification or response.
type Message struct {
	Text   string
	Method string // empty in a response
	ID     Value  // absent in a notification
	Params Value
	Result Value
	Error  Value
}

// errNotJSON is the error of a line that is not one JSON value.
var errNotJSON = errors.New("the line is not valid JSON")

// Parse reads the envelope of text. With an error, the message still holds
// whatever could be read, so that the refusal can carry the id.
func Parse(text string) (Message, error) {
	m := Message{Text: text}
	start := skipSpace(text, 0)
	if start == len(text) || text[start] != '{' {
		if !Valid(text) {
			return m, errNotJSON
		}
		return m, errors.New("a message must be a JSON object")
	}

	var method Value
	var repeated string
	end := scanObject(text, start, 0, func(key string, v Value) bool {
		var member *Value
		switch key {
		case "id":
			member = &m.ID
		case "method":
			member = &method
		case "params":
			member = &m.Params
		case "result":
			member = &m.Result
		case "error":
			member = &m.Error
		default:
			return true
		}
		if member.Exists() {
			repeated = key
		}
		*member = v
		return true
	})
	if end < 0 || skipSpace(text, end) != len(text) {
		return Message{Text: text}, errNotJSON
	}
	m.Method = method.String()

	switch {
	case repeated != "":
		// Parsers disagree on which one counts, and a reply could go astray.
		return m, errors.New("the message has two " + Quote(repeated) + " members")
	case method.Exists() && m.Method == "":
		return m, errors.New("the method must be a string")
	case m.IsRequest() && !m.ID.IsString() && !m.ID.isNumber():
		m.ID = Value{}
		return m, errors.New("a request id must be a string or a number")
	case m.Method == "" && !m.Result.Exists() && !m.Error.Exists():
		return m, errors.New("the message has no method, result or error")
	}
	return m, nil
}

// Skim is Parse for a relay that needs only the id and the method. It does not
// read the payload of a long line, nor report what is wrong with a line.
func Skim(text string) Message {
	if len(text) > chunkSize {
		if m := envelopeOf(text[:edgeSize], text[len(text)-edgeSize:]); m.ID.Exists() {
			m.Text = text
			return m
		}
	}
	m, _ := Parse(text)
	return m
}

// IsRequest reports whether m expects an answer.
func (m Message) IsRequest() bool { return m.Method != "" && m.ID.Exists() }

// IsResponse reports whether m is an answer.
func (m Message) IsResponse() bool { return m.Method == "" }

// Failed reports whether m is an error response.
func (m Message) Failed() bool { return m.Error.IsObject() }

// Code returns the code of an error response, or 0.
func (m Message) Code() int { return int(m.Error.Get("code").Float()) }

// An Edit replaces a value of a message with other JSON text.
type Edit struct {
	Old Value // an absent value is left alone
	New string
}

// With returns the text of m with one value replaced.
func (m Message) With(old Value, replacement string) string {
	return m.With2(Edit{old, replacement}, Edit{})
}

// With2 returns the text of m with two values replaced, in a single copy.
func (m Message) With2(a, b Edit) string {
	switch {
	case !a.Old.Exists() && !b.Old.Exists():
		return m.Text
	case !a.Old.Exists():
		return m.With2(b, a)
	case !b.Old.Exists():
		return m.Text[:a.Old.at] + a.New + m.Text[a.Old.end():]
	case a.Old.at > b.Old.at:
		return m.With2(b, a)
	}
	return m.Text[:a.Old.at] + a.New + m.Text[a.Old.end():b.Old.at] + b.New + m.Text[b.Old.end():]
}

// OneLine returns JSON text without its line breaks. Text that is not JSON is
// left as it is, since removing one from a string could make it so.
func OneLine(text string) string {
	if text = strings.TrimSpace(text); !strings.Contains(text, "\n") || !Valid(text) {
		return text
	}
	return strings.NewReplacer("\n", " ", "\r", " ").Replace(text)
}

// Batch returns the messages of text if it is a JSON array.
func Batch(text string) (messages []string, ok bool) {
	if !strings.HasPrefix(text[skipSpace(text, 0):], "[") || !Valid(text) {
		return nil, false
	}
	for _, item := range ValueOf(text).Items() {
		messages = append(messages, item.Raw)
	}
	return messages, true
}
