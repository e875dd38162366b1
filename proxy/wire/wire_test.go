package wire

import (
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/iotest"
)

func TestParseRefuses(t *testing.T) {
	for line, want := range map[string]string{
		`hello`:                           "not valid JSON",
		`{"id":1,"method":"a"} x`:         "not valid JSON",
		`{"id":1,"method":"a\q"}`:         "not valid JSON",
		`42`:                              "must be a JSON object",
		`{"level":"info"}`:                "no method, result or error",
		`{"id":1,"method":7}`:             "method must be a string",
		`{"id":null,"method":"a"}`:        "string or a number",
		`{"id":1,"\u0069d":2,"result":0}`: `two "id"`,
		strings.Repeat("[", 1<<20):        "not valid JSON",
	} {
		if _, err := Parse(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.40s) = %v, want %q", line, err, want)
		}
	}
}

func TestSplicingKeepsEveryOtherByte(t *testing.T) {
	m, err := Parse(`{ "params":{"id":1.0,"x":"<\u00e9","_meta":{"progressToken": "t"}}, "method":"m", "id" : 9007199254740993 }`)
	if err != nil {
		t.Fatal(err)
	}
	got := m.With2(Edit{m.ID, "7"}, Edit{m.Params.Get("_meta", "progressToken"), "8"})
	if want := `{ "params":{"id":1.0,"x":"<\u00e9","_meta":{"progressToken": 8}}, "method":"m", "id" : 7 }`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestSet(t *testing.T) {
	for object, want := range map[string]string{
		``: `{"k":1}`, `{ }`: `{ "k":1}`, `{"a":2}`: `{"a":2,"k":1}`, `{"k":[],"a":2}`: `{"k":1,"a":2}`,
	} {
		if got := ValueOf(object).Set("k", "1"); got != want {
			t.Errorf("Set in %s = %s, want %s", object, got, want)
		}
	}
}

// FuzzParse holds the scanner to encoding/json's reading of the same text.
func FuzzParse(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":"a\"b","method":"m","params":{"a":[1,-2.5e+3,true,null,{"b":"12345678\u12aF\\"}]}}`)
	f.Add(`{"result":{"text":"日本語日本語 and a long run of plain text"},"id":0}`)
	f.Add(`[{"id":1},01,"\x01"]`)
	f.Fuzz(func(t *testing.T, text string) {
		if got, want := Valid(text), json.Valid([]byte(text)); got != want {
			t.Fatalf("Valid = %v, encoding/json says %v", got, want)
		}
		m, err := Parse(text)
		if err != nil {
			return
		}
		var before, after map[string]json.RawMessage
		if err := json.Unmarshal([]byte(text), &before); err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal([]byte(m.With(m.ID, `"new"`)), &after); err != nil {
			t.Fatal(err)
		}
		if m.ID.Raw != string(before["id"]) || m.Params.Raw != string(before["params"]) {
			t.Fatalf("read id %s and params %s", m.ID.Raw, m.Params.Raw)
		}
		for key, want := range before {
			if key == "id" {
				want = []byte(`"new"`)
			}
			if string(after[key]) != string(want) {
				t.Fatalf("after splicing, %q is %s, want %s", key, after[key], want)
			}
		}
	})
}

func TestReaderReturnsLinesOfEverySize(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var lines []string
	for i := range 200 {
		lines = append(lines, strings.Repeat(string(rune('a'+i%26)), 1+random.IntN(1<<random.IntN(21))))
	}
	text := "\uFEFF" + strings.Join(lines, "\r\n\n")
	for _, in := range []io.Reader{strings.NewReader(text), iotest.HalfReader(iotest.DataErrReader(strings.NewReader(text)))} {
		r := NewReader(in)
		for i, want := range lines {
			if got, err := r.Line(); got != want || err != nil {
				t.Fatalf("line %d: %d bytes, %v; want %d bytes", i, len(got), err, len(want))
			}
		}
		if _, err := r.Line(); !errors.Is(err, io.EOF) {
			t.Fatalf("at the end: %v", err)
		}
	}
}

func TestOversizedLineFailsAloneAndKeepsItsID(t *testing.T) {
	huge := strings.Repeat("x", MaxMessage)
	r := NewReader(io.MultiReader(
		strings.NewReader(`{"id":7,"method":"m","params":{"id":1,"a":"`), strings.NewReader(huge), strings.NewReader(`","id":2}}`+"\n"),
		strings.NewReader(`{"result":{"a":"`), strings.NewReader(huge), strings.NewReader(`","id":3},"id":"8","jsonrpc":"2.0"}`+"\nnext\n"),
	))
	for _, want := range []string{"7 m", `"8" `} {
		_, err := r.Line()
		long, ok := errors.AsType[*TooLongError](err)
		if !ok {
			t.Fatalf("got %v, want a TooLongError", err)
		}
		if got := long.Envelope.ID.Raw + " " + long.Envelope.Method; got != want {
			t.Errorf("envelope %q, want %q", got, want)
		}
	}
	if line, err := r.Line(); line != "next" {
		t.Errorf("then %q, %v", line, err)
	}
}

func TestOutboxKeepsOrderAndIsBounded(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	out := NewOutbox(w)
	want := []string{"first", strings.Repeat("a", 100<<10), "third"}
	for _, line := range want {
		out.Send(line)
	}
	filler, accepted := strings.Repeat("b", 1<<20), 0
	for accepted < 1000 && out.Send(filler) {
		accepted++
	}
	if accepted > MaxQueued>>20 {
		t.Errorf("queued %d MiB for a reader that reads nothing", accepted)
	}
	in := NewReader(r)
	for _, line := range append(want, filler) {
		if got, err := in.Line(); got != line {
			t.Fatalf("got %d bytes, %v; want %d", len(got), err, len(line))
		}
	}
}
