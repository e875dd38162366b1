// Package caller is an MCP client inside the app. It is how mcpnap itself
// warms a cache or calls a tool: through the engine, like any other session.
package caller

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"mcpnap/proxy"
	"mcpnap/proxy/wire"
)

// A Session is used by one goroutine.
type Session struct {
	engine   *proxy.Session
	greeting proxy.Greeting
	roots    string
	lastID   int
}

// Open greets a server as g says. If g is modern and the server is not, it
// falls back as a client would.
func Open(ctx context.Context, engine *proxy.Engine, l proxy.Launch, g proxy.Greeting) (*Session, error) {
	s := &Session{greeting: g, roots: proxy.FolderAsRoots(l.Dir)}
	s.engine = engine.Attach(proxy.Prepare(l), s.receive)
	err := s.greet(ctx)
	if refusal, ok := errors.AsType[*refusal](err); ok && g.Modern && refusal.code != wire.CodeInternal {
		s.greeting = g.Fallback()
		err = s.greet(ctx)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Session) greet(ctx context.Context) error {
	method, params := s.greeting.Hello()
	_, err := s.Call(ctx, method, params)
	return err
}

// Close ends the session.
func (s *Session) Close() { s.engine.Close() }

type refusal struct {
	code    int
	message string
}

func (r *refusal) Error() string { return strings.TrimPrefix(r.message, "mcpnap: ") }

// Call makes a request and returns its result.
func (s *Session) Call(ctx context.Context, method, params string) (wire.Value, error) {
	s.lastID++
	answered := make(chan string, 1)
	s.engine.Receive(wire.Request(strconv.Itoa(s.lastID), method, s.greeting.Params(params)), func(line string, final bool) {
		if final {
			answered <- line
		} else {
			s.receive(line)
		}
	})
	select {
	case line := <-answered:
		answer, err := wire.Parse(line)
		if answer.Failed() {
			err = &refusal{answer.Code(), answer.Error.Get("message").String()}
		}
		return answer.Result, err
	case <-ctx.Done():
		return wire.Value{}, ctx.Err()
	}
}

// Tools returns the tools of every page as a JSON array.
func (s *Session) Tools(ctx context.Context) (string, error) {
	var tools []string
	for params, seen := "", map[string]bool{}; !seen[params]; {
		seen[params] = true
		page, err := s.Call(ctx, "tools/list", params)
		if refusal, ok := errors.AsType[*refusal](err); err != nil && (!ok || refusal.code != wire.CodeMethodNotFound) {
			return "", err
		}
		for _, tool := range page.Get("tools").Items() {
			tools = append(tools, tool.Raw)
		}
		if cursor := page.Get("nextCursor"); cursor.String() != "" {
			params = `{"cursor":` + cursor.Raw + `}`
		}
	}
	return "[" + strings.Join(tools, ",") + "]", nil
}

// receive answers the server's questions. There is no model or user to ask.
func (s *Session) receive(line string) {
	m := wire.Skim(line)
	if !m.IsRequest() {
		return
	}
	answer := wire.Error(m.ID.Raw, wire.CodeMethodNotFound, "the command line cannot answer "+m.Method)
	if m.Method == "roots/list" {
		answer = wire.Result(m.ID.Raw, `{"roots":`+s.roots+`}`)
	}
	s.engine.Receive(answer, func(string, bool) {})
}
