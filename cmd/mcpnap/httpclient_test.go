package main

import (
	"bufio"
	"io"
	"maps"
	"net"
	"net/http"
	"strings"
	"sync"

	"mcpnap/proxy/proxytest"
	"mcpnap/proxy/wire"
)

// serveHTTP starts the app with servers defined in its settings, and returns its address.
func (w *world) serveHTTP(settings, servers map[string]any) string {
	all := map[string]any{"servers": servers}
	maps.Copy(all, settings)
	for { // another test may take the port between our look and the app's
		address := freeAddress(w)
		all["listen"] = address
		w.configure(toJSON(all))
		if w.startApp(); w.status().Listening == address {
			return address
		}
		mentions(w, strings.Join(w.status().Problems, "\n"), "cannot listen")
		w.mcpnap("quit")
	}
}

func freeAddress(w *world) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(w, err)
	defer listener.Close()
	return listener.Addr().String()
}

// An endpoint is a server's URL, with the headers that a session has gathered.
type endpoint struct {
	*world
	url string

	mu     sync.Mutex
	header http.Header
}

// endpoint learns a server's URL as a user's script would.
func (w *world) endpoint(name string) *endpoint {
	printed := wire.ValueOf(w.mcpnap("url", name, "--json"))
	e := &endpoint{world: w, url: printed.Get("url").String(), header: http.Header{"Content-Type": {"application/json"}}}
	for key, value := range printed.Get("headers").Members {
		e.header.Set(key, value.String())
	}
	return e
}

// request sends extra headers as pairs of name and value, and keeps a session id that comes back.
func (e *endpoint) request(method string, body io.Reader, extra ...string) (*http.Response, error) {
	r, err := http.NewRequestWithContext(e.Context(), method, e.url, body)
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	r.Header, r.Close = e.header.Clone(), true
	e.mu.Unlock()
	for i := 0; i < len(extra); i += 2 {
		r.Header.Set(extra[i], extra[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := http.DefaultClient.Do(r)
	if err == nil && response.Header.Get("Mcp-Session-Id") != "" {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.header.Set("Mcp-Session-Id", response.Header.Get("Mcp-Session-Id"))
	}
	return response, err
}

// exchange is request, and delivers the messages of the response as they come.
func (e *endpoint) exchange(deliver func(string), method, body string, extra ...string) {
	response, err := e.request(method, strings.NewReader(body), extra...)
	if err != nil {
		return // the answer will be missed
	}
	defer response.Body.Close()
	deliverEvents(response.Body, deliver)
}

// deliverEvents reads a stream of events, or a lone JSON response.
func deliverEvents(body io.Reader, deliver func(string)) {
	for lines := bufio.NewReader(body); ; {
		line, err := lines.ReadString('\n')
		if line = strings.TrimPrefix(line, "data: "); strings.HasPrefix(line, "{") {
			deliver(strings.TrimSpace(line))
		}
		if err != nil {
			return
		}
	}
}

// client returns a legacy client of the endpoint.
func (e *endpoint) client() (c *proxytest.Client) {
	c = proxytest.NewClient(e.TB, func(line string) { go e.exchange(c.Deliver, http.MethodPost, line) })
	return c
}
