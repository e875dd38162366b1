package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"mcpnap/proxy"
	"mcpnap/proxy/proxytest"
	"mcpnap/proxy/wire"
)

var initialize = wire.Request("1", "initialize", `{"protocolVersion":"2025-11-25","capabilities":{}}`)

// replay sends a recorded HTTP request with the headers that its client chose.
func (e *endpoint) replay(t proxytest.Transcript, c *proxytest.Client, line string) {
	recorded := wire.ValueOf(line)
	var headers []string
	for name, value := range recorded.Get("headers").Members {
		if name != "host" && name != "mcp-session-id" {
			headers = append(headers, name, value.String())
		}
	}
	method, body := recorded.Get("method").String(), recorded.Get("body").Raw
	go e.exchange(c.Deliver, method, body, headers...)
	if method == http.MethodPost {
		c.Replay(t, body)
	}
}

func TestRecordedHTTPClientsStartNothingBeforeTheirCall(t *testing.T) {
	for _, transcript := range proxytest.Transcripts("http") {
		t.Run(transcript.Name, func(t *testing.T) {
			w := newWorld(t)
			w.serveHTTP(nil, map[string]any{"s": entry(w.testServer("s", fmt.Sprint("-modern=", transcript.Modern)))})
			play := func(lines ...string) {
				e, c := w.endpoint("s"), proxytest.NewClient(t, func(string) {})
				for _, line := range lines {
					if line == transcript.Call {
						w.wantStarts("s", 1)
					}
					e.replay(transcript, c, line)
				}
			}
			play(transcript.Handshake...)
			w.awaitState("s", proxy.Cached)
			w.mcpnap("quit")
			w.startApp()
			play(append(transcript.Handshake, transcript.Call)...)
			w.wantStarts("s", 2)
		})
	}
}

func TestAnHTTPSessionOutlivesTheApp(t *testing.T) {
	w := newWorld(t)
	w.serveHTTP(nil, map[string]any{"R&D 日本語": entry(w.testServer("s"))})
	e := w.endpoint("R&D 日本語")
	c := e.client().Initialize()
	c.Call("logging/setLevel", `{"level":"error"}`)
	w.mcpnap("quit")
	w.startApp()
	if report := c.Run(script{Progress: 1}); report.Level != "error" || report.Dir != w.dir {
		t.Errorf("got %+v", report)
	}
	c.Next("notifications/progress")
	e.wantStatus(http.StatusOK, "", http.MethodDelete, nil)
	e.wantStatus(http.StatusNotFound, "initialize again", http.MethodPost, strings.NewReader(wire.Request("2", "ping", "")))
}

func (e *endpoint) wantStatus(status int, words, method string, body io.Reader, headers ...string) {
	e.Helper()
	response, err := e.request(method, body, headers...)
	must(e, err)
	defer response.Body.Close()
	if text, _ := io.ReadAll(response.Body); response.StatusCode != status || !strings.Contains(string(text), words) {
		e.Fatalf("with %q: got %s %s, want %d and %q", headers, response.Status, text, status, words)
	}
}

func TestBadHTTPRequestsAreRefusedWithTheCause(t *testing.T) {
	w := newWorld(t)
	address := w.serveHTTP(nil, map[string]any{"s": entry(w.testServer("s"))})
	e := w.endpoint("s")
	post := func(status int, words, body string, headers ...string) {
		t.Helper()
		e.wantStatus(status, words, http.MethodPost, strings.NewReader(body), headers...)
	}
	post(http.StatusUnauthorized, "token", initialize, "Authorization", "")
	post(http.StatusUnauthorized, "token", initialize, "Authorization", "Bearer wrong")
	post(http.StatusForbidden, "Host", initialize, "Host", "example.com")
	post(http.StatusForbidden, "Origin", initialize, "Origin", "https://example.com")
	post(http.StatusForbidden, "Origin", initialize, "Origin", "null")
	post(http.StatusUnsupportedMediaType, "application/json", initialize, "Content-Type", "text/plain")
	post(http.StatusBadRequest, "not valid JSON", "{")
	post(http.StatusBadRequest, "Mcp-Session-Id", wire.Request("1", "tools/list", ""))
	post(http.StatusNotFound, "initialize again", wire.Request("1", "tools/list", ""), "Mcp-Session-Id", "../../token")
	unknown := w.endpoint("s")
	unknown.url = "http://" + address + "/other/mcp"
	unknown.wantStatus(http.StatusNotFound, "/other/mcp", http.MethodPost, strings.NewReader(initialize))

	// An answer that comes while the body is still being sent needs a client of our own.
	for framing, words := range map[string][]string{
		"Content-Length: 100000000\r\n\r\n":              {"413", "64 MiB"},
		"Transfer-Encoding: chunked\r\n\r\nffffffff\r\n": {"the limit of"}, // of size, or on a busy machine of time
	} {
		conn, err := net.Dial("tcp", address)
		must(t, err)
		fmt.Fprintf(conn, "POST /s/mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nAuthorization: %s\r\n%s", e.header.Get("Authorization"), framing)
		go func() { _, _ = io.Copy(conn, rand.Reader) }()
		answer, _ := io.ReadAll(conn)
		mentions(t, string(answer), words...)
		_ = conn.Close()
	}
	w.wantStarts("s", 0)

	for range 1024 {
		post(http.StatusOK, "testserver", initialize)
	}
	post(http.StatusTooManyRequests, "1024", initialize)
}

// The limit on reading a request must end one that stalls, and no call or stream.
func TestOnlyAStalledBodyTimesOut(t *testing.T) {
	w := newWorld(t)
	address := w.serveHTTP(map[string]any{"auth": "none"}, map[string]any{"s": entry(w.testServer("s"))})
	e := w.endpoint("s")
	c := e.client().Initialize()
	c.Tools()
	events, err := e.request(http.MethodGet, nil)
	must(t, err)
	defer events.Body.Close()
	go deliverEvents(events.Body, c.Deliver)
	held := c.Start(script{Ask: "elicitation/create"})
	question := c.Next("elicitation/create")

	conn, err := net.Dial("tcp", address)
	must(t, err)
	defer conn.Close()
	fmt.Fprint(conn, "POST /s/mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 2\r\n\r\n{")
	answer, _ := io.ReadAll(conn)
	mentions(t, string(answer), "408", "within the limit of 10s")

	c.Send(wire.Result(question.ID.Raw, "{}"))
	c.Report(held)
	w.mcpnap("set", "s", "enabled=false")
	c.Next("notifications/tools/list_changed")
}

func TestAPortInUseLeavesBridgesWorking(t *testing.T) {
	w := newWorld(t)
	squatter, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer squatter.Close()
	w.configure(toJSON(map[string]any{"listen": squatter.Addr().String()}))
	mentions(t, w.mcpnap(append([]string{"add", "web", "--env", "DEMO=a=b", "--"}, w.testServer("web")...)...), "cannot listen", "Added web")
	mentions(t, w.mcpnap("status"), "⚠ cannot listen on "+squatter.Addr().String())
	w.refuses([]string{"doctor"}, "HTTP servers cannot be reached", `change "listen"`)
	w.bridge(w.testServer("s"), "s").greeted().Run(script{})

	_ = squatter.Close()
	w.mcpnap("set", "web", "mode=isolated") // any reload tries again
	if env := w.endpoint("web").client().Initialize().Run(script{Env: "DEMO"}).Env; env != "a=b" {
		t.Errorf("DEMO is %q", env)
	}
	mentions(t, w.mcpnap("url", "web"), "claude mcp add --transport http web http://"+squatter.Addr().String()+"/web/mcp --header 'Authorization: Bearer ", `[mcp_servers."web"]`)

	w.mcpnap("quit")
	w.refuses([]string{"serve", "--config", w.write("open.json", `{"listen": "0.0.0.0:9090"}`)}, "not a loopback address")
}
