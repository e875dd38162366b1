package httpfront

import (
	"sync"
	"time"

	"mcpnap/proxy"
	"mcpnap/proxy/resume"
	"mcpnap/proxy/wire"
)

// maxUnsent is how many messages wait for a client to open its stream.
const maxUnsent = 64

// A session is one legacy client.
type session struct {
	id       string
	endpoint *endpoint
	attached sync.Once
	engine   *proxy.Session

	users int // guarded by sessions.mu, as is timer
	timer *time.Timer

	saving sync.Mutex // orders the writes of its file

	mu      sync.Mutex
	journal resume.Journal
	deleted bool
	stream  *queue // of the open GET, if any
	unsent  []string
}

// attach opens the engine's session, once, and brings it to the recorded state.
func (s *session) attach(engine *proxy.Engine) {
	s.attached.Do(func() {
		s.engine = engine.Attach(s.endpoint.recipe(), s.send)
		journal := s.recorded()
		for _, line := range journal.Replay() {
			s.engine.Receive(line, func(string, bool) {})
		}
	})
}

func (s *session) recorded() resume.Journal {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.journal
}

func (s *session) send(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stream != nil {
		s.stream.put(line, false)
	} else {
		s.unsent = append(s.unsent[max(0, len(s.unsent)+1-maxUnsent):], line)
	}
}

// openStream replaces any earlier stream, as a message may go to only one.
func (s *session) openStream() *queue {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stream != nil {
		s.stream.end()
	}
	s.stream = newQueue(wire.MaxQueued)
	for _, line := range s.unsent {
		s.stream.put(line, false)
	}
	s.unsent = nil
	return s.stream
}

func (s *session) closeStream(q *queue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stream == q {
		s.stream = nil
	}
}
