package clients

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const testBridge = `/opt/R&D "tools"/mcpnap-bridge`

func every(Entry) bool { return true }

// samples are files as the real clients wrote them.
func samples(t testing.TB) map[File]string {
	paths, _ := filepath.Glob("testdata/*/*")
	if len(paths) == 0 {
		t.Fatal("there are no samples")
	}
	texts := map[File]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		owner := slices.IndexFunc(All, func(c *Client) bool { return strings.HasPrefix(filepath.Base(filepath.Dir(path)), c.ID) })
		texts[File{Client: All[owner], Path: path}] = string(data)
	}
	return texts
}

// written are shapes that people give these files by hand.
var written = map[File]string{
	{Client: gemini, Path: "comments.json"}: `// mine
{ "mcpServers": {
	"my.server": { "command": "a", /* why */ "args": [ // first
		"${VAR}", "$HOME", ], "env": {"HTTP_PROXY": "1", "http_proxy": "2"}, },
	"My_Server": {"command": "b"}, "R&D": {"args": [], "command": "c"}, "日本語": {"command": "d", "args": [ ]},
	"../x": {"command":"\u0065","args":["--"]}, "-x": {"command": "f", "args": [/* none */]},
}, } // end`,
	{Client: opencode, Path: "list.jsonc"}: `{"mcp": {"a": {"type": "local", "command": ["a"]}, "b": {"command": [
  "b", // program
  "{env:X}"
]}}}`,
	{Client: codex, Path: "shapes.toml"}: `mcp_servers.dotted.command = 'C:\a.exe' # why
[mcp_servers."my.server"]
  command = "b"
  env = { HTTP_PROXY = "1", http_proxy = "2" }
[mcp_servers.'R&D']
args = [
  "-y", # yes
  """x""",
]
command = "c"
[mcp_servers."日本語"]
command = "d"
args = []`,
	{Client: codex, Path: "inline.toml"}: `mcp_servers = { a = { command = "a" }, "../x" = { args = ["1"], command = "b" } }`,
}

var asSaved = map[string]func(string) string{
	"as it is":         func(s string) string { return s },
	"by Notepad":       func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") },
	"with tabs":        func(s string) string { return strings.ReplaceAll(s, "  ", "\t") },
	"with no last EOL": strings.TrimSpace,
}

func TestUnwrapGivesBackTheSameBytes(t *testing.T) {
	for _, texts := range []map[File]string{samples(t), written} {
		for file, clean := range texts {
			for how, save := range asSaved {
				t.Run(file.Path+" "+how, func(t *testing.T) {
					d, err := parse(file, save(clean))
					if err != nil {
						t.Fatal(err)
					}
					if wrapped, err := roundTrip(t, d); wrapped == 0 || err != nil {
						t.Errorf("%d entries were wrapped: %v", wrapped, err)
					}
				})
			}
		}
	}
}

// roundTrip checks what holds of any document that Wrap accepts.
func roundTrip(t *testing.T, d *Document) (wrapped int, err error) {
	original, before := d.String(), d.Entries()
	if err := d.Wrap(testBridge, Entry.CanWrap); err != nil {
		return 0, err
	}
	once := d.String()
	for i, e := range d.Entries() {
		if !e.Same(before[i]) || len(e.Env) != len(before[i].Env) {
			t.Fatalf("%+v became %+v", before[i], e)
		}
		if e.Bridge == testBridge && e.Answers(before[i].Name) {
			wrapped++
		}
	}
	if err := d.Wrap(testBridge, Entry.CanWrap); err != nil || d.String() != once {
		t.Fatalf("a second import gave %v and\n%s", err, d)
	}
	if err := d.Unwrap(every); err != nil || d.String() != original {
		t.Fatalf("got %v and\n%q\nfrom\n%q\nwant\n%q", err, d, once, original)
	}
	return wrapped, nil
}

func FuzzEditors(f *testing.F) {
	for _, texts := range []map[File]string{samples(f), written} {
		for file, text := range texts {
			f.Add(uint8(slices.Index(All, file.Client)), text)
		}
	}
	f.Fuzz(func(t *testing.T, owner uint8, text string) {
		file := File{Client: All[int(owner)%len(All)], Path: "f.json"}
		if file.Client == codex {
			file.Path = "f.toml"
		}
		d, err := parse(file, text)
		if err != nil || slices.ContainsFunc(d.Entries(), func(e Entry) bool { return e.Bridge != "" }) {
			return
		}
		if _, err := roundTrip(t, d); err != nil {
			return // a refusal leaves the file unwritten
		}
		for _, e := range d.Entries() {
			others := len(d.Entries()) - 1
			d.Delete(e.Path...)
			if after, err := parse(file, d.String()); err != nil || len(after.Entries()) < others {
				t.Fatalf("deleting %q left %q: %v", e.Name, d, err)
			}
		}
	})
}
