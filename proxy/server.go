package proxy

import (
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"mcpnap/proxy/cache"
	"mcpnap/proxy/catalog"
)

// A server owns its sessions, calls and instances. Their fields, like those
// below mu, are read and written only inside do or view.
type server struct {
	engine *Engine

	mu       sync.Mutex
	record   Record
	facts    catalog.Facts // as far as the command alone tells
	settings *Settings
	own      ServerSettings
	closed   bool

	sessions     []*Session
	latest       *Session // the last to make a request, even if it has left
	sessionCount int      // ever attached

	instances  []*instance               // until their processes are gone
	current    map[instanceKey]*instance // those that are not stopping
	handshakes map[cache.Key]*handshake
	recordings int // handshakes ever recorded
	failures   map[instanceKey]*failure
	failure    *failure // the latest, until a start succeeds
	refusedAsk bool     // a server's question was refused for want of one addressee

	needsLauncher bool      // it has died without it
	refreshed     time.Time // by the user

	waiting       []*call // in order of arrival
	waitingBytes  int
	mustReconcile bool // what sessions want of instances may have changed

	timer *time.Timer
	alarm time.Time // when timer fires; zero if it is not set

	effects  []func() // to run in order, outside the lock
	flushing bool     // some goroutine is running them
}

func newServer(e *Engine, record Record) *server {
	return &server{
		engine: e, record: record, facts: catalog.Lookup(record.Command, nil),
		settings: e.settings, own: e.settings.Servers[record.Name], closed: e.closed,
		current: map[instanceKey]*instance{}, handshakes: map[cache.Key]*handshake{}, failures: map[instanceKey]*failure{},
	}
}

// do makes a change, lets everything that it unblocks proceed, and then runs
// the resulting effects. It runs on the goroutine that read the message, so a
// call crosses the engine with no hand-over between goroutines.
func (s *server) do(change func()) {
	s.mu.Lock()
	guard(change)
	guard(s.settle)
	if !s.flushing {
		s.flushing = true
		for len(s.effects) > 0 {
			effects := s.effects
			s.effects = nil
			s.mu.Unlock()
			for _, effect := range effects {
				guard(effect)
			}
			s.mu.Lock()
		}
		s.flushing = false
	}
	s.mu.Unlock()
	select {
	case s.engine.changed <- struct{}{}:
	default:
	}
}

// view reads the state.
func (s *server) view(read func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	read()
}

// later schedules an effect, which must not block.
func (s *server) later(effect func()) { s.effects = append(s.effects, effect) }

// inBackground runs work that may block. Close waits for it.
func (s *server) inBackground(work func()) {
	if !s.closed {
		s.engine.background.Go(func() { guard(work) })
	}
}

// guard keeps a bug that one message provokes from ending every session.
func guard(f func()) (ok bool) {
	defer func() {
		if !ok {
			slog.Error("recovered from a panic", "cause", recover(), "stack", string(debug.Stack()))
		}
	}()
	f()
	return true
}

// settle draws every consequence of the current state.
func (s *server) settle() {
	for _, in := range s.instances {
		in.awaited = false
	}
	for again := true; again; {
		if s.mustReconcile {
			s.mustReconcile = false
			for _, in := range s.current {
				in.reconcile()
			}
		}
		s.retryWaiting()
		for _, in := range s.instances {
			in.settle()
		}
		again = s.mustReconcile
	}
}

// alarmAt makes sure that tick runs no later than t. One timer serves every
// deadline of the server, and is touched only when it must fire sooner.
func (s *server) alarmAt(t time.Time) {
	if s.closed || !s.alarm.IsZero() && !t.Before(s.alarm) {
		return
	}
	s.alarm = t
	if s.timer == nil {
		s.timer = time.AfterFunc(time.Until(t), func() { s.do(s.tick) })
	} else {
		s.timer.Reset(time.Until(t))
	}
}

// due reports whether t has come, and sets the alarm for it if not.
func (s *server) due(t time.Time) bool {
	if time.Now().Before(t) {
		s.alarmAt(t)
		return false
	}
	return true
}

// tick looks at the deadlines that settle does not.
func (s *server) tick() {
	s.alarm = time.Time{}
	for _, sess := range s.sessions {
		for _, c := range sess.calls {
			c.noteProgress()
		}
	}
	for _, in := range s.current {
		in.forgetCancelled()
		in.expireHolds()
		in.announceIfSlow()
	}
}
