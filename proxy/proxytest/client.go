package proxytest

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"mcpnap/proxy/wire"
)

// The protocol versions that a Client speaks.
const (
	LegacyVersion = "2025-11-25"
	modernVersion = "2026-07-28"
)

// A Client is a test's end of a session. Methods that wait fail the test if
// nothing comes within Patience.
type Client struct {
	Patience time.Duration
	Roots    string // a JSON array; if set, it answers roots/list

	t      testing.TB
	send   func(line string)
	modern bool

	mu      sync.Mutex
	lastID  int
	inbox   []wire.Message
	arrived chan struct{} // closed and replaced at each arrival
}

// NewClient returns a Client that sends through send. What it is sent goes to Deliver.
func NewClient(t testing.TB, send func(line string)) *Client {
	return &Client{Patience: 2 * time.Minute, t: t, send: send, lastID: 1000, arrived: make(chan struct{})}
}

// Deliver gives the client a line.
func (c *Client) Deliver(line string) {
	m, err := wire.Parse(line)
	if _, isBatch := wire.Batch(line); err != nil && !isBatch {
		c.t.Errorf("the client was sent %.200q: %v", line, err)
	}
	if m.Method == "roots/list" && c.Roots != "" {
		go c.send(wire.Result(m.ID.Raw, `{"roots":`+c.Roots+`}`))
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inbox = append(c.inbox, m)
	close(c.arrived)
	c.arrived = make(chan struct{})
}

// Send sends a line as it is.
func (c *Client) Send(line string) { c.send(line) }

// Begin sends a request and returns its id, which is also its progress token.
func (c *Client) Begin(method, params string) string {
	c.mu.Lock()
	c.lastID++
	id := strconv.Itoa(c.lastID)
	c.mu.Unlock()
	meta := `{"progressToken":` + id + `}`
	if c.modern {
		meta = `{"progressToken":` + id + `,"` + wire.MetaVersion + `":"` + modernVersion + `","` + wire.MetaCapabilities + `":{"elicitation":{}}}`
	}
	c.send(wire.Request(id, method, wire.ValueOf(params).Set("_meta", meta)))
	return id
}

func (c *Client) take(what string, wanted func(wire.Message) bool) wire.Message {
	c.t.Helper()
	for limit := time.After(c.Patience); ; {
		c.mu.Lock()
		if i := slices.IndexFunc(c.inbox, wanted); i >= 0 {
			defer c.mu.Unlock()
			m := c.inbox[i]
			c.inbox = slices.Delete(c.inbox, i, i+1)
			return m
		}
		arrived := c.arrived
		c.mu.Unlock()
		select {
		case <-arrived:
		case <-limit:
			c.t.Fatalf("no %s came; unread: %.300q", what, c.Unread())
		}
	}
}

// Answer waits for the response to id, which must come back as it was written.
func (c *Client) Answer(id string) wire.Message {
	c.t.Helper()
	return c.take("answer to "+id, func(m wire.Message) bool { return m.IsResponse() && m.ID.Raw == id })
}

// Next waits for a notification or a request.
func (c *Client) Next(method string) wire.Message {
	c.t.Helper()
	return c.take(method, func(m wire.Message) bool { return m.Method == method })
}

// Progress waits for a progress notification about the request id.
func (c *Client) Progress(id string) wire.Message {
	c.t.Helper()
	return c.take("progress of "+id, func(m wire.Message) bool {
		return m.Method == "notifications/progress" && m.Params.Get("progressToken").Raw == id
	})
}

// Unread takes every line that has not been waited for.
func (c *Client) Unread() (lines []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.inbox {
		lines = append(lines, m.Text)
	}
	c.inbox = nil
	return lines
}

// Result waits for the response to id, which must be a success.
func (c *Client) Result(id string) wire.Value {
	c.t.Helper()
	m := c.Answer(id)
	if m.Failed() {
		c.t.Fatalf("request %s failed: %.1000s", id, m.Error.Raw)
	}
	return m.Result
}

// Failure waits for the response to id, which must be an error that mentions each of the words.
func (c *Client) Failure(id string, words ...string) wire.Message {
	c.t.Helper()
	m := c.Answer(id)
	if message := m.Error.Get("message").String(); !m.Failed() || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(message, w) }) {
		c.t.Fatalf("got %.1000s, want an error that mentions %q", m.Text, words)
	}
	return m
}

// Call makes a request that must succeed.
func (c *Client) Call(method, params string) wire.Value {
	c.t.Helper()
	return c.Result(c.Begin(method, params))
}

// Start begins a tool call that runs s.
func (c *Client) Start(s Script) string { return c.Begin("tools/call", s.Params()) }

// Report waits for a script to end.
func (c *Client) Report(id string) (r Report) {
	c.t.Helper()
	result := c.Result(id)
	if err := json.Unmarshal([]byte(result.Get("structuredContent").Raw), &r); err != nil {
		c.t.Fatalf("%.200s is no report: %v", result.Raw, err)
	}
	r.Text = result.Get("content").Items()[0].Get("text").String()
	return r
}

// Run runs a script to its end.
func (c *Client) Run(s Script) Report {
	c.t.Helper()
	return c.Report(c.Start(s))
}

// Initialize makes the legacy handshake.
func (c *Client) Initialize() *Client {
	c.t.Helper()
	capabilities := `{"elicitation":{},"sampling":{}}`
	if c.Roots != "" {
		capabilities = wire.ValueOf(capabilities).Set("roots", `{"listChanged":true}`)
	}
	c.Call("initialize", `{"protocolVersion":"`+LegacyVersion+`","capabilities":`+capabilities+`,"clientInfo":{"name":"test","version":"1"}}`)
	c.Send(wire.Notification("notifications/initialized", ""))
	return c
}

// Modern makes the client speak the modern era.
func (c *Client) Modern() *Client {
	c.modern = true
	return c
}

// Tools returns the names on every page of tools/list.
func (c *Client) Tools() (names []string) {
	c.t.Helper()
	for params := ""; ; {
		page := c.Call("tools/list", params)
		for _, tool := range page.Get("tools").Items() {
			names = append(names, tool.Get("name").String())
		}
		if !page.Get("nextCursor").Exists() {
			return names
		}
		params = `{"cursor":` + page.Get("nextCursor").Raw + `}`
	}
}
