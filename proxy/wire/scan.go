package wire

import (
	"encoding/binary"
	"strings"
)

// The scanner validates JSON and finds where values end, in one pass and with
// no allocation. Each function takes the index of a value's first byte and
// returns the index after its last, or -1 if the text is invalid there.

// maxDepth is the nesting that encoding/json accepts.
const maxDepth = 10000

// Valid reports whether text is exactly one JSON value.
func Valid(text string) bool {
	end := scanValue(text, skipSpace(text, 0), 0)
	return end >= 0 && skipSpace(text, end) == len(text)
}

func skipSpace(s string, i int) int {
	for i < len(s) && (s[i] == ' ' || s[i] == '\t' || s[i] == '\r' || s[i] == '\n') {
		i++
	}
	return i
}

func has(s string, i int, c byte) bool { return i < len(s) && s[i] == c }

func scanValue(s string, i, depth int) int {
	if i >= len(s) {
		return -1
	}
	switch s[i] {
	case '"':
		return scanString(s, i)
	case '{':
		return scanObject(s, i, depth, nil)
	case '[':
		return scanArray(s, i, depth, nil)
	case 't':
		return scanWord(s, i, "true")
	case 'f':
		return scanWord(s, i, "false")
	case 'n':
		return scanWord(s, i, "null")
	}
	return scanNumber(s, i)
}

// scanObject calls visit, if not nil, for each member until it returns false.
func scanObject(s string, i, depth int, visit func(key string, v Value) bool) int {
	if depth >= maxDepth {
		return -1
	}
	if i = skipSpace(s, i+1); has(s, i, '}') {
		return i + 1
	}
	for has(s, i, '"') {
		keyEnd := scanString(s, i)
		if keyEnd < 0 {
			return -1
		}
		colon := skipSpace(s, keyEnd)
		if !has(s, colon, ':') {
			return -1
		}
		start := skipSpace(s, colon+1)
		end := scanValue(s, start, depth+1)
		if end < 0 || visit != nil && !visit(unquote(s[i:keyEnd]), Value{s[start:end], start}) {
			return -1
		}
		if i = skipSpace(s, end); has(s, i, '}') {
			return i + 1
		}
		if !has(s, i, ',') {
			return -1
		}
		i = skipSpace(s, i+1)
	}
	return -1
}

// scanArray calls visit, if not nil, for each item.
func scanArray(s string, i, depth int, visit func(Value)) int {
	if depth >= maxDepth {
		return -1
	}
	if i = skipSpace(s, i+1); has(s, i, ']') {
		return i + 1
	}
	for {
		end := scanValue(s, i, depth+1)
		if end < 0 {
			return -1
		}
		if visit != nil {
			visit(Value{s[i:end], i})
		}
		if i = skipSpace(s, end); has(s, i, ']') {
			return i + 1
		}
		if !has(s, i, ',') {
			return -1
		}
		i = skipSpace(s, i+1)
	}
}

func scanString(s string, i int) int {
	for i++; i < len(s); i++ {
		for i+8 < len(s) && plainText(s[i:i+8]) {
			i += 8
		}
		switch c := s[i]; {
		case c == '"':
			return i + 1
		case c < ' ':
			return -1
		case c != '\\':
		case i+1 < len(s) && strings.IndexByte(`"\/bfnrt`, s[i+1]) >= 0:
			i++
		case i+5 < len(s) && s[i+1] == 'u' && strings.Trim(s[i+2:i+6], "0123456789abcdefABCDEF") == "":
			i += 5
		default:
			return -1
		}
	}
	return -1
}

// plainText reports whether eight bytes hold no quote, backslash or control
// character. Large results are nearly all string, so they are tested as one
// word: subtracting n from each byte sets its high bit only if it was below n.
func plainText(s string) bool {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	w := binary.LittleEndian.Uint64(bytesOf(s))
	return ((w-ones*' ')|((w^ones*'"')-ones)|((w^ones*'\\')-ones))&^w&highs == 0
}

func scanWord(s string, i int, word string) int {
	if !strings.HasPrefix(s[i:], word) {
		return -1
	}
	return i + len(word)
}

func scanNumber(s string, i int) int {
	if has(s, i, '-') {
		i++
	}
	if has(s, i, '0') {
		i++
	} else if i = scanDigits(s, i); i < 0 {
		return -1
	}
	if has(s, i, '.') {
		if i = scanDigits(s, i+1); i < 0 {
			return -1
		}
	}
	if !has(s, i, 'e') && !has(s, i, 'E') {
		return i
	}
	if i++; has(s, i, '+') || has(s, i, '-') {
		i++
	}
	return scanDigits(s, i)
}

func scanDigits(s string, start int) int {
	i := start
	for i < len(s) && '0' <= s[i] && s[i] <= '9' {
		i++
	}
	if i == start {
		return -1
	}
	return i
}
