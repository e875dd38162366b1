package bridge

import (
	"slices"
	"strings"
	"sync"

	"mcpnap/proxy/resume"
	"mcpnap/proxy/wire"
)

// A ledger follows a session closely enough to answer for a lost app, and to
// restore the session in the next.
type ledger struct {
	mu      sync.Mutex
	open    []*request // oldest first
	journal resume.Journal
	quiet   chan struct{} // if not nil, to be closed when no answer is owed
}

type request struct {
	id, key   string
	isPing    bool
	message   wire.Message // kept only if it will be replayed
	listening bool         // an acknowledged listen, which outlives the app
}

func (l *ledger) index(id wire.Value) int {
	key := id.Key()
	return slices.IndexFunc(l.open, func(r *request) bool { return r.key == key })
}

func (l *ledger) take(id wire.Value) *request {
	i := l.index(id)
	if i < 0 {
		return nil
	}
	r := l.open[i]
	l.open = slices.Delete(l.open, i, i+1)
	return r
}

// sent notes what the client has said.
func (l *ledger) sent(messages []wire.Message) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, m := range messages {
		if m.IsRequest() {
			r := &request{id: strings.Clone(m.ID.Raw), key: m.ID.Key(), isPing: m.Method == "ping"}
			if resume.Concerns(m.Method) || m.Method == "subscriptions/listen" {
				r.message = m
			}
			l.open = append(l.open, r)
		} else if m.Method == "notifications/cancelled" {
			l.take(m.Params.Get("requestId"))
		}
	}
}

// received notes what the app has said, and reports whether it only echoes a replay.
func (l *ledger) received(messages []wire.Message) (echo bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, m := range messages {
		echo = l.note(m)
	}
	l.signalIfQuiet()
	return echo
}

func (l *ledger) note(m wire.Message) (echo bool) {
	switch m.Method {
	case "":
		if r := l.take(m.ID); r != nil && !m.Failed() {
			l.journal.Record(r.message)
		}
		return resume.AnswersReplay(m)
	case "notifications/cancelled": // the server has ended a listen
		if i := l.index(m.Params.Get("requestId")); i >= 0 && l.open[i].listening {
			l.open = slices.Delete(l.open, i, i+1)
		}
	case "notifications/subscriptions/acknowledged":
		if i := l.index(m.Params.Get("_meta", wire.MetaSubscription)); i >= 0 {
			echo, l.open[i].listening = l.open[i].listening, true
		}
	}
	return echo
}

// abandon closes the open requests and returns an answer for each.
func (l *ledger) abandon(why string) (answers []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open = slices.DeleteFunc(l.open, func(r *request) bool {
		if r.isPing {
			answers = append(answers, wire.Result(r.id, "{}"))
		} else if !r.listening {
			answers = append(answers, wire.Error(r.id, wire.CodeInternal, why))
		}
		return !r.listening
	})
	l.signalIfQuiet()
	return answers
}

func (l *ledger) replay() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	lines := l.journal.Replay()
	for _, r := range l.open {
		lines = append(lines, r.message.Text) // only listens are left open
	}
	return lines
}

// settled is closed once the client has every answer that it is owed.
func (l *ledger) settled() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	quiet := make(chan struct{})
	l.quiet = quiet
	l.signalIfQuiet()
	return quiet
}

func (l *ledger) signalIfQuiet() {
	if l.quiet != nil && !slices.ContainsFunc(l.open, func(r *request) bool { return !r.listening }) {
		close(l.quiet)
		l.quiet = nil
	}
}
