package jsonc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"mcpnap/proxy/wire"
)

const space = " \t\r\n"

// Encode returns v as JSON on one line, with <, > and & as they are.
func Encode(v any) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err) // callers pass only strings, lists and maps of them
	}
	return strings.TrimSpace(out.String())
}

// Compact returns valid JSON without its white space.
func Compact(text string) string {
	var out bytes.Buffer
	_ = json.Compact(&out, []byte(text)) // it is valid
	return out.String()
}

// splice replaces a span. The new text must be strict JSON where it stands.
func (d *Doc) splice(start, end int, text string) {
	strict := d.text == d.plain
	if d.text = d.text[:start] + text + d.text[end:]; strict {
		d.plain = d.text
	} else {
		d.plain = d.plain[:start] + text + d.plain[end:]
	}
}

// Within edits the object at path as a Doc of its own. That is much faster for
// several edits in a large file.
func (d *Doc) Within(path []string, edit func(*Doc) error) error {
	start, end := d.Get(path...).Span()
	if start == end || d.plain[start] != '{' {
		return fmt.Errorf("%s is not an object", strings.Join(path, "."))
	}
	part := &Doc{d.text[start:end], d.plain[start:end]}
	err := edit(part)
	d.text, d.plain = d.text[:start]+part.text+d.text[end:], d.plain[:start]+part.plain+d.plain[end:]
	return err
}

// Set gives the member at path a value in strict JSON, making objects on the way.
func (d *Doc) Set(value string, path ...string) error {
	if old := d.Get(path...); old.Exists() {
		start, end := old.Span()
		d.splice(start, end, value)
		return nil
	}
	parent, key := path[:len(path)-1], path[len(path)-1]
	if !d.Get(parent...).Exists() {
		if err := d.Set("{}", parent...); err != nil {
			return err
		}
	}
	object := d.Get(parent...)
	if !object.IsObject() {
		return fmt.Errorf("line %d: %s is not an object", d.Line(object), strings.Join(parent, "."))
	}
	d.insert(object, Encode(key)+": "+value)
	return nil
}

// insert adds a last member, laid out like the one before it.
func (d *Doc) insert(object wire.Value, member string) {
	open, end := object.Span()
	at := len(strings.TrimRight(d.text[:end-1], space)) // after any comments
	var last wire.Value
	for _, member := range object.Members {
		last = member
	}
	newline, indent := d.newline(), d.indentAt(open)
	if !last.Exists() {
		if at == end-1 {
			d.splice(at, at, newline+indent)
		}
		d.splice(at, at, newline+indent+d.indentUnit()+member)
		return
	}

	lastStart, lastEnd := last.Span()
	gap := " "
	if strings.Contains(d.text[open:lastStart], "\n") || strings.Contains(d.text[lastEnd:end], "\n") {
		gap = newline + d.indentAt(lastStart)
	}
	d.splice(at, at, gap+member)
	comma := d.commaAfter(lastEnd)
	if comma < 0 {
		d.splice(lastEnd, lastEnd, ",")
		return
	}
	// The trailing comma now separates, and the new member gets one of its own.
	d.splice(comma, comma+1, ",")
	at += len(gap + member)
	d.text, d.plain = d.text[:at]+","+d.text[at:], d.plain[:at]+" "+d.plain[at:]
}

// Delete removes the member at path, if there is one. It undoes Set exactly.
func (d *Doc) Delete(path ...string) {
	for d.Get(path...).Exists() { // a key may be repeated
		d.deleteLast(d.Get(path[:len(path)-1]...), path[len(path)-1])
	}
}

func (d *Doc) deleteLast(object wire.Value, key string) {
	open, _ := object.Span()
	before, end, previousEnd, members := 0, 0, open+1, 0
	for name, member := range object.Members {
		_, memberEnd := member.Span()
		if members++; name == key {
			before, end = previousEnd, memberEnd
		}
		previousEnd = memberEnd
	}
	isLast, keyStart := end == previousEnd, before+strings.IndexByte(d.plain[before:], '"')
	separator, comma := d.commaAfter(before), d.commaAfter(end)
	if comma >= 0 {
		end = comma + 1
	}

	start := len(strings.TrimRight(d.text[:keyStart], space))
	rest := strings.TrimLeft(d.text[end:], " \t\r")
	if strings.Contains(d.text[start:keyStart], "\n") && !strings.HasPrefix(rest, "\n") {
		start, end = keyStart, len(d.text)-len(rest) // what follows must not join the line above, which may be a comment
	}
	d.splice(start, end, "")

	switch {
	case members == 1 && strings.HasPrefix(strings.TrimLeft(d.text[open+1:], space), "}"):
		d.splice(open+1, open+strings.IndexByte(d.text[open:], '}'), "")
	case isLast && separator >= 0 && comma < 0:
		d.splice(separator, separator+1, "")
	case isLast && separator >= 0:
		d.plain = d.plain[:separator] + " " + d.plain[separator+1:] // it trails now
	}
}

// commaAfter returns the position of the comma that follows a value, or -1.
func (d *Doc) commaAfter(at int) int {
	for {
		rest := strings.TrimLeft(d.text[at:], space)
		switch at = len(d.text) - len(rest); {
		case strings.HasPrefix(rest, "//"):
			at += strings.IndexByte(rest, '\n')
		case strings.HasPrefix(rest, "/*"):
			at += len("/**/") + strings.Index(rest[len("/*"):], "*/")
		case strings.HasPrefix(rest, ","):
			return at
		default:
			return -1
		}
	}
}

func (d *Doc) newline() string {
	if first, _, _ := strings.Cut(d.text, "\n"); strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

func (d *Doc) indentAt(at int) string {
	line := d.text[strings.LastIndexByte(d.text[:at], '\n')+1:]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (d *Doc) indentUnit() string {
	if _, rest, _ := strings.Cut(d.text, "\n"); strings.HasPrefix(rest, "\t") {
		return "\t"
	}
	return "  "
}
