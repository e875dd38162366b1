package proxytest

import (
	"embed"
	"io/fs"
	"path"
	"strings"

	"mcpnap/proxy/wire"
)

//go:embed transcripts
var transcripts embed.FS

// A Transcript is what a real client sent, up to and including a tool call.
// Over HTTP each line is an object with a method, a path, headers and a body.
type Transcript struct {
	Name      string
	Modern    bool // its server was
	Handshake []string
	Call      string
}

// Transcripts returns the recordings of a transport: "stdio" or "http".
func Transcripts(transport string) (all []Transcript) {
	paths, _ := fs.Glob(transcripts, "transcripts/*-"+transport+"*.jsonl") // the pattern is well formed
	for _, p := range paths {
		data, _ := transcripts.ReadFile(p) // it was just listed
		t := Transcript{Name: strings.TrimSuffix(path.Base(p), ".jsonl"), Modern: strings.Contains(p, "modern")}
		for line := range strings.Lines(string(data)) {
			if line = strings.TrimSpace(line); strings.Contains(line, `"method":"tools/call"`) {
				t.Call = line
				break
			}
			t.Handshake = append(t.Handshake, line)
		}
		all = append(all, t)
	}
	return all
}

// Replay sends recorded lines, each after the answer to the last. Only the
// probe of a legacy server may fail.
func (c *Client) Replay(t Transcript, lines ...string) {
	c.t.Helper()
	for _, line := range lines {
		c.Send(line)
		switch m, _ := wire.Parse(line); {
		case m.Method == "subscriptions/listen":
			c.Next("notifications/subscriptions/acknowledged")
		case m.Method == "server/discover" && !t.Modern:
			if answer := c.Answer(m.ID.Raw); answer.Code() != wire.CodeMethodNotFound {
				c.t.Fatalf("the probe of a legacy server got %s", answer.Text)
			}
		case m.IsRequest():
			c.Result(m.ID.Raw)
		}
	}
}
