package jsonc

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

var layouts = []string{
	`{}`,
	`{"a":1}`,
	`{ "a": 1, }`,
	"{\n  \"a\": 1 // about a\n}\n",
	"{\n\t\"a\": {}, /* , */\n\t// last words\n}// no line break",
	"\uFEFF{\r\n  \"a\": {\r\n    \"b\": [1,],\r\n  }\r\n}\r\n",
	"{ // nothing yet\n}",
}

func decoded(t *testing.T, text string) (v map[string]any) {
	t.Helper()
	d, err := Parse(text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	if err := json.Unmarshal([]byte(d.plain), &v); err != nil {
		t.Skip(err) // a number out of range
	}
	return v
}

func TestDeleteUndoesSet(t *testing.T) {
	for _, text := range layouts {
		d, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if err := d.Set(`"x"`, "new", "inner"); err != nil || d.Get("new", "inner").String() != "x" {
			t.Fatalf("Set made %q of %q: %v", d, text, err)
		}
		if d.Delete("new"); d.String() != text {
			t.Errorf("got %q, want %q", d, text)
		}
	}
}

func TestACommentStaysWithItsMember(t *testing.T) {
	d, _ := Parse("{\r\n\t\"a\": 1 // about a\r\n}")
	if err := d.Set("2", "b", "c"); err != nil {
		t.Fatal(err)
	}
	if want := "{\r\n\t\"a\": 1, // about a\r\n\t\"b\": {\r\n\t\t\"c\": 2\r\n\t}\r\n}"; d.String() != want {
		t.Errorf("got %q, want %q", d, want)
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{"{\n\"a\": 1\n\"b\": 2}": "line 3", "{\n\"a\": \"\xe9\"}": "line 2", "[]": "object", "": "line"} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want %q", text, err, want)
		}
	}
}

// FuzzEdit checks edits against encoding/json's view of the same edits.
func FuzzEdit(f *testing.F) {
	for _, text := range layouts {
		f.Add(text, "a", "b")
	}
	f.Fuzz(func(t *testing.T, text, deleted, added string) {
		d, err := Parse(text)
		if err != nil || CheckUTF8(added) != nil {
			return
		}
		want := decoded(t, text)
		d.Delete(deleted)
		delete(want, deleted)
		if err := d.Set("true", added); err != nil {
			t.Fatal(err)
		}
		want[added] = true
		if got := decoded(t, d.text); !reflect.DeepEqual(got, want) || !reflect.DeepEqual(decoded(t, d.plain), want) {
			t.Errorf("%q became %q, read as %q", text, d.text, d.plain)
		}
	})
}
