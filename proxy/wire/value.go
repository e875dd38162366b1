package wire

import (
	"encoding/json"
	"strconv"
	"strings"
)

// A Value is a piece of JSON text and its position in a message.
// The zero Value is absent, and every method accepts it.
type Value struct {
	Raw string
	at  int
}

// ValueOf returns text, which must be valid JSON, as a Value.
func ValueOf(text string) Value {
	return Value{Raw: strings.TrimSpace(text), at: skipSpace(text, 0)}
}

func (v Value) end() int { return v.at + len(v.Raw) }

// Span returns where v begins and ends in the text that it was read from.
func (v Value) Span() (start, end int) { return v.at, v.end() }

// Exists reports whether v is present.
func (v Value) Exists() bool { return v.Raw != "" }

// IsObject reports whether v is a JSON object.
func (v Value) IsObject() bool { return has(v.Raw, 0, '{') }

// IsString reports whether v is a JSON string.
func (v Value) IsString() bool { return has(v.Raw, 0, '"') }

func (v Value) isNumber() bool { return scanNumber(v.Raw, 0) > 0 }

// Get descends through objects by key.
func (v Value) Get(keys ...string) Value {
	for _, want := range keys {
		var found Value
		v.Members(func(key string, member Value) bool {
			if key == want {
				found = member
			}
			return key != want
		})
		v = found
	}
	return v
}

// Members iterates over the members of an object.
func (v Value) Members(yield func(key string, member Value) bool) {
	if v.IsObject() {
		scanObject(v.Raw, 0, 0, func(key string, member Value) bool {
			member.at += v.at
			return yield(key, member)
		})
	}
}

// Items returns the items of an array.
func (v Value) Items() []Value {
	var items []Value
	if has(v.Raw, 0, '[') {
		scanArray(v.Raw, 0, 0, func(item Value) {
			item.at += v.at
			items = append(items, item)
		})
	}
	return items
}

// String returns the text of a JSON string, and "" for any other value.
func (v Value) String() string {
	if !v.IsString() {
		return ""
	}
	return unquote(v.Raw)
}

// Float returns the value of a JSON number, and 0 for any other value.
func (v Value) Float() float64 {
	if !v.isNumber() {
		return 0
	}
	f, _ := strconv.ParseFloat(v.Raw, 64) // out of range gives an infinity
	return f
}

// True reports whether v is the literal true.
func (v Value) True() bool { return v.Raw == "true" }

// Key returns v for use as a map key: equal for two spellings of one string,
// different for 1 and "1", and holding no reference to a large message.
func (v Value) Key() string {
	if v.IsString() && strings.Contains(v.Raw, `\`) {
		return `"` + unquote(v.Raw) + `"`
	}
	return strings.Clone(v.Raw)
}

// Set returns the text of object v with one member replaced or added.
func (v Value) Set(key, raw string) string {
	if !v.IsObject() {
		return "{" + Quote(key) + ":" + raw + "}"
	}
	if old := v.Get(key); old.Exists() {
		return v.Raw[:old.at-v.at] + raw + v.Raw[old.end()-v.at:]
	}
	head := v.Raw[:len(v.Raw)-1]
	if strings.TrimSpace(head) != "{" {
		head += ","
	}
	return head + Quote(key) + ":" + raw + "}"
}

// Quote returns s as a JSON string.
func Quote(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	return string(quoted)
}

func unquote(quoted string) string {
	if !strings.Contains(quoted, `\`) {
		return quoted[1 : len(quoted)-1]
	}
	var s string
	_ = json.Unmarshal([]byte(quoted), &s) // the scanner has validated it
	return s
}
