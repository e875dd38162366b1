package proxytest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpnap/proxy/wire"
)

// A Script is what one tool call does, in the order of the fields.
type Script struct {
	Stderr   int           `json:"stderr,omitempty"`   // bytes to print
	Progress int           `json:"progress,omitempty"` // notes to send
	Sleep    time.Duration `json:"sleep,omitempty"`
	Send     []string      `json:"send,omitempty"`   // lines to print as they are
	Update   string        `json:"update,omitempty"` // a resource to report as updated
	Ask      string        `json:"ask,omitempty"`    // a method to call on the client
	Exit     int           `json:"exit,omitempty"`
	Result   string        `json:"result,omitempty"` // to give instead of a Report
	Text     string        `json:"text,omitempty"`   // to echo
	Pad      int           `json:"pad,omitempty"`    // bytes to add to it
	Env      string        `json:"env,omitempty"`    // a variable to report
}

// Params returns the params of the tools/call that runs s.
func (s Script) Params() string {
	arguments, _ := json.Marshal(s) // its fields always encode
	return `{"name":"echo","arguments":` + string(arguments) + `}`
}

// A Report is what a call says of the process that served it.
type Report struct {
	Text          string   `json:"-"`
	PID           int      `json:"pid"`
	Dir           string   `json:"dir"`
	Env           string   `json:"env"`
	Answer        string   `json:"answer"` // the client's whole response to Ask
	Initialize    string   `json:"initialize"`
	Level         string   `json:"level"`
	Subscriptions []string `json:"subscriptions"`
}

func (s *Server) call(m wire.Message, cancelled <-chan struct{}, indexing time.Duration) {
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.cancels, m.ID.Key())
	}()
	var script Script
	_ = json.Unmarshal([]byte(m.Params.Get("arguments").Raw), &script) // no arguments, no script
	if script.Stderr > 0 {
		fmt.Fprint(s.Stderr, strings.Repeat(strings.Repeat("e", 99)+"\n", script.Stderr/100))
	}
	for i := range script.Progress {
		token := m.Params.Get("_meta", "progressToken").Raw
		s.send(wire.Notification("notifications/progress", fmt.Sprintf(`{"progressToken":%s,"progress":%d,"message":%q}`, token, i+1, script.Text)))
	}
	if wait := max(indexing, 0) + script.Sleep; wait > 0 {
		select {
		case <-time.After(wait):
		case <-cancelled:
			return
		case <-s.stopped:
			return
		}
	}
	for _, line := range script.Send {
		s.send(line)
	}
	s.update(script.Update)
	answer := s.ask(script.Ask, script.Text)
	if script.Exit != 0 {
		fmt.Fprintln(s.Stderr, "crashing as asked")
		s.quit(script.Exit)
		return
	}

	s.mu.Lock()
	report, _ := json.Marshal(Report{"", s.PID, s.Dir, s.Env.Get(script.Env), answer, s.initialize, s.level, s.subscriptions})
	s.mu.Unlock()
	text := strings.TrimSuffix(wire.Quote(script.Text), `"`) + strings.Repeat("x", script.Pad) + `"`
	s.succeed(m, cmp.Or(script.Result, `{"content":[{"type":"text","text":`+text+`}],"structuredContent":`+string(report)+`}`))
}

func (s *Server) update(uri string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	params := `{"uri":` + wire.Quote(uri) + `}`
	if slices.Contains(s.subscriptions, uri) {
		s.send(wire.Notification("notifications/resources/updated", params))
	}
	for _, listen := range s.listens {
		if strings.Contains(listen.Params.Get("notifications", "resourceSubscriptions").Raw, wire.Quote(uri)) {
			s.notifyListen(listen, "notifications/resources/updated", params)
		}
	}
}

func (s *Server) ask(method, message string) string {
	if method == "" {
		return ""
	}
	id, answer := wire.Quote(rand.Text()), make(chan wire.Message, 1)
	s.mu.Lock()
	s.answers[id] = answer
	s.mu.Unlock()
	s.send(wire.Request(id, method, `{"message":`+wire.Quote(message)+`}`))
	select {
	case m := <-answer:
		return m.Text
	case <-s.stopped:
		return ""
	}
}
