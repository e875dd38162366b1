// Package proxytest has a scriptable MCP server, a client for tests, and what
// real clients were recorded saying.
//
// The server's flags set how it behaves as a whole, and the arguments of each
// tool call, a Script, set what that call does. It runs on any pair of streams:
// in memory under testing/synctest, or as the program in ./testserver.
package proxytest

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"mcpnap/proxy/environ"
	"mcpnap/proxy/wire"
)

// Schema is every tool's input schema. Decoding and encoding it would change it.
const Schema = `{"type":"object", "$ref":"#/definitions/a","definitions":{"a":{"description":"a < b","minimum":1.0}},"x-unknown":[1e3]}`

// A Server is one process's worth of state.
type Server struct {
	PID    int
	Dir    string
	Env    environ.Env
	Stderr io.Writer
	Heard  func(line string) // is told of each line that it reads

	modern, pushes    bool
	discover          string
	startDelay, index time.Duration
	banner            bool
	tools, failIf     string
	resources         string

	writing sync.Mutex
	out     io.Writer
	exit    chan int
	stopped chan struct{}

	mu            sync.Mutex
	initialize    string // its params
	indexed       time.Time
	level         string
	subscriptions []string
	listens       []wire.Message
	answers       map[string]chan wire.Message // to its questions, by id
	cancels       map[string]chan struct{}     // of its calls, by id
}

// Flags registers the server's settings.
func (s *Server) Flags(f *flag.FlagSet) {
	f.BoolVar(&s.modern, "modern", false, "speak 2026-07-28 as well")
	f.BoolVar(&s.pushes, "channel", false, "declare that it pushes events")
	f.StringVar(&s.discover, "discover", "refuse", "what a legacy server does on server/discover: refuse, ignore or exit")
	f.DurationVar(&s.startDelay, "start-delay", 0, "read nothing for this long")
	f.DurationVar(&s.index, "index", 0, "hold up the first tool call for this long")
	f.BoolVar(&s.banner, "banner", false, "print text on stdout")
	f.StringVar(&s.tools, "tools", "", "a file that names the tools, one to a page")
	f.StringVar(&s.resources, "resources", "[]", "its list of resources")
	f.StringVar(&s.failIf, "fail-if", "", "print this file and exit 1, if it exists")
}

// Serve runs until in ends or a script exits, and returns the exit status.
func (s *Server) Serve(in io.Reader, out io.Writer) int {
	if text, err := os.ReadFile(s.failIf); err == nil {
		_, _ = s.Stderr.Write(text)
		return 1
	}
	s.out, s.exit, s.stopped = out, make(chan int, 1), make(chan struct{})
	s.answers, s.cancels = map[string]chan wire.Message{}, map[string]chan struct{}{}
	defer close(s.stopped)
	if s.banner {
		s.send("Welcome to the test server\n\n{not json")
	}
	go func() {
		time.Sleep(s.startDelay)
		for lines := wire.NewReader(in); ; {
			line, err := lines.Line()
			if err != nil {
				s.quit(0)
				return
			}
			s.Heard(line)
			m, _ := wire.Parse(line)
			s.receive(m)
		}
	}()
	return <-s.exit
}

func (s *Server) quit(status int) {
	select {
	case s.exit <- status:
	default:
	}
}

func (s *Server) send(line string) {
	s.writing.Lock()
	defer s.writing.Unlock()
	_ = wire.WriteLine(s.out, line) // the reader sees the end of its input next
}

func isModern(m wire.Message) bool { return m.Params.Get("_meta", wire.MetaVersion).Exists() }

func (s *Server) succeed(m wire.Message, result string) {
	if isModern(m) && !wire.ValueOf(result).Get("resultType").Exists() {
		result = wire.ValueOf(result).Set("resultType", `"complete"`)
		if m.Method != "tools/call" {
			result = wire.ValueOf(wire.ValueOf(result).Set("ttlMs", "0")).Set("cacheScope", `"private"`)
		}
	}
	s.send(wire.Result(m.ID.Raw, result))
}

func (s *Server) refuse(m wire.Message) {
	s.send(wire.Failure(m.ID.Raw, wire.ErrorObject(wire.CodeMethodNotFound, "Method not found")))
}

func (s *Server) receive(m wire.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch uri := m.Params.Get("uri").String(); m.Method {
	case "":
		if answer := s.answers[m.ID.Key()]; answer != nil {
			answer <- m
		}
	case "notifications/cancelled":
		key := m.Params.Get("requestId").Key()
		s.listens = slices.DeleteFunc(s.listens, func(l wire.Message) bool { return l.ID.Key() == key })
		if cancel := s.cancels[key]; cancel != nil {
			close(cancel)
			delete(s.cancels, key)
		}
	case "initialize", "server/discover":
		s.greet(m)
	case "tools/list":
		s.succeed(m, s.toolsPage(m.Params.Get("cursor").String()))
	case "prompts/list":
		s.succeed(m, `{"prompts":[]}`)
	case "resources/list":
		s.succeed(m, `{"resources":`+s.resources+`}`)
	case "logging/setLevel":
		s.level = m.Params.Get("level").String()
		s.succeed(m, "{}")
	case "resources/subscribe":
		s.subscriptions = append(s.subscriptions, uri)
		s.succeed(m, "{}")
	case "resources/unsubscribe":
		s.subscriptions = slices.DeleteFunc(s.subscriptions, func(other string) bool { return other == uri })
		s.succeed(m, "{}")
	case "subscriptions/listen":
		s.listens = append(s.listens, m)
		s.notifyListen(m, "notifications/subscriptions/acknowledged", `{"notifications":`+m.Params.Get("notifications").Raw+`}`)
	case "tools/call", "tasks/get", "tasks/list":
		if s.indexed.IsZero() {
			s.indexed = time.Now().Add(s.index)
		}
		cancel := make(chan struct{})
		s.cancels[m.ID.Key()] = cancel
		go s.call(m, cancel, time.Until(s.indexed))
	default:
		if m.IsRequest() {
			s.refuse(m)
		}
	}
}

func (s *Server) greet(m wire.Message) {
	capabilities := `"capabilities":{"tools":{"listChanged":true},"prompts":{},"resources":{"subscribe":true},"logging":{}`
	if s.pushes {
		capabilities += `,"experimental":{"claude/channel":{}}`
	}
	const info = `{"name":"testserver","version":"1"}`
	switch {
	case m.Method == "initialize" && s.initialize != "", m.Method != "initialize" && s.discover == "exit":
		fmt.Fprintln(s.Stderr, "did not expect", m.Method)
		s.quit(1)
	case m.Method == "initialize":
		s.initialize = m.Params.Raw
		s.succeed(m, `{"protocolVersion":`+m.Params.Get("protocolVersion").Raw+`,`+capabilities+`},"serverInfo":`+info+`}`)
	case s.modern && m.Params.Get("_meta", wire.MetaVersion).String() != modernVersion:
		s.send(wire.Failure(m.ID.Raw, `{"code":-32022,"message":"Unsupported protocol version","data":{"supported":["`+modernVersion+`"]}}`))
	case s.modern:
		s.succeed(m, `{"supportedVersions":["`+modernVersion+`"],`+capabilities+`},"_meta":{"io.modelcontextprotocol/serverInfo":`+info+`}}`)
	case s.discover == "refuse":
		s.refuse(m)
	}
}

func (s *Server) toolsPage(cursor string) string {
	text, _ := os.ReadFile(s.tools) // without the file there is the one tool
	names := strings.Fields(cmp.Or(string(text), "echo"))
	page, _ := strconv.Atoi(cursor)
	result := `{"tools":[{"name":` + wire.Quote(names[min(page, len(names)-1)]) + `,"description":"Follows a script.","inputSchema":` + Schema + `}]`
	if page+1 < len(names) {
		result += `,"nextCursor":"` + strconv.Itoa(page+1) + `"`
	}
	return result + "}"
}

func (s *Server) notifyListen(listen wire.Message, method, params string) {
	s.send(wire.Notification(method, wire.ValueOf(params).Set("_meta", `{"`+wire.MetaSubscription+`":`+listen.ID.Raw+`}`)))
}
