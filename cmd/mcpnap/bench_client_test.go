//go:build e2e && linux

package main

import (
	"bufio"
	"bytes"
	"errors"
	"flag"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcpnap/proxy/wire"
)

var (
	wrapperFlag = flag.String("wrapper", "", "benchmark: a peer's words to put before a server's command; NAME stands for its name")
	urlFlag     = flag.String("url", "", `benchmark: the URL at which a peer serves "floor echo"`)
)

// A leanClient makes one request at a time and parses as little as it can, so
// that it hides none of a proxy's cost. It panics on a wrong answer.
type leanClient struct {
	// exchange returns the message that has the given id. An empty id expects none.
	exchange func(message, id string) []byte
	close    func()
	lastID   int
}

// ask returns the answer, which is good until the next request.
func (c *leanClient) ask(method, params string) []byte {
	c.lastID++
	id := strconv.Itoa(c.lastID)
	return c.exchange(wire.Request(id, method, params), `"id":`+id)
}

// greeted makes the handshake up to the list of tools.
func (c *leanClient) greeted() *leanClient {
	c.ask("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	c.exchange(wire.Notification("notifications/initialized", ""), "")
	expect(c.ask("tools/list", "{}"), `"inputSchema"`)
	return c
}

func (c *leanClient) small() {
	expect(c.ask("tools/call", `{"name":"small","arguments":{}}`), `"text":"ok"`)
}

func (c *leanClient) large() {
	if answer := c.ask("tools/call", `{"name":"large","arguments":{}}`); len(answer) < 8e6 {
		panic("a short answer: " + string(answer))
	}
}

func expect(answer []byte, text string) {
	if !bytes.Contains(answer, []byte(text)) {
		panic(text + " is missing from " + string(answer))
	}
}

// readAnswer skips lines until one has id near either end. It reuses line.
func readAnswer(from *bufio.Reader, line []byte, id string) []byte {
	const edge = 64
	for line = line[:0]; ; {
		part, err := from.ReadSlice('\n')
		if line = append(line, part...); errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if bytes.Contains(line[:min(edge, len(line))], []byte(id)) || bytes.Contains(line[max(0, len(line)-edge):], []byte(id)) {
			return line
		} else if err != nil {
			panic("no answer with " + id + ": " + err.Error() + ": " + string(line))
		}
		line = line[:0]
	}
}

func (t *terminal) leanStdio(argv ...string) *leanClient {
	cmd := t.command(argv...)
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	answers := bufio.NewReaderSize(stdout, 64<<10)
	var line []byte
	c := &leanClient{close: func() { _, _ = stdin.Close(), cmd.Wait() }}
	c.exchange = func(message, id string) []byte {
		if _ = wire.WriteLine(stdin, message); id != "" { // readAnswer sees a failure
			line = readAnswer(answers, line, id)
		}
		return line
	}
	t.Cleanup(c.close)
	return c
}

// leanHTTP has a connection of its own. With listens it also holds a GET stream, as real clients do.
func (w *world) leanHTTP(url string, header http.Header, listens bool) *leanClient {
	transport := &http.Transport{}
	header = header.Clone()
	header.Set("Accept", "application/json, text/event-stream")
	send := func(method, body string) *http.Response {
		request, err := http.NewRequestWithContext(w.Context(), method, url, strings.NewReader(body))
		must(w, err)
		request.Header = header
		response, err := transport.RoundTrip(request)
		must(w, err)
		return response
	}
	answers := bufio.NewReaderSize(nil, 64<<10)
	var line []byte
	c := &leanClient{close: transport.CloseIdleConnections}
	c.exchange = func(message, id string) []byte {
		response := send(http.MethodPost, message)
		defer response.Body.Close()
		if session := response.Header.Get("Mcp-Session-Id"); session != "" {
			header.Set("Mcp-Session-Id", session)
		}
		if answers.Reset(response.Body); id != "" {
			line = readAnswer(answers, line, id)
		} else if listens {
			send(http.MethodGet, "") //nolint:bodyclose // the context ends it
		}
		_, _ = io.Copy(io.Discard, response.Body) // so that the connection is used again
		return line
	}
	w.Cleanup(c.close)
	return c
}

var jsonHeader = http.Header{"Content-Type": {"application/json"}}

// listening runs a program until the benchmark ends, and waits for it to listen.
func (w *world) listening(address string, argv ...string) {
	cmd := w.in(".").command(argv...)
	must(w, cmd.Start())
	w.Cleanup(func() {
		for _, pid := range descendants(cmd.Process.Pid) {
			kill(pid)
		}
		_ = cmd.Wait()
	})
	w.await(argv[0]+" to listen", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
}

// mcpProxy serves a command through npm's mcp-proxy, and returns its URL.
func (w *world) mcpProxy(argv []string) string {
	address := freeAddress(w)
	host, port, _ := net.SplitHostPort(address)
	w.listening(address, slices.Concat([]string{w.npmProgram("mcp-proxy"), "--host", host, "--port", port, "--"}, argv)...)
	return "http://" + address + "/mcp"
}

func wrapped(name string, argv []string) []string {
	return append(strings.Fields(strings.ReplaceAll(*wrapperFlag, "NAME", name)), argv...)
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func median(samples []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}
