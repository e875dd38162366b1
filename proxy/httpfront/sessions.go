package httpfront

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"mcpnap/proxy"
	"mcpnap/proxy/cache"
	"mcpnap/proxy/home"
	"mcpnap/proxy/resume"
	"mcpnap/proxy/wire"
)

const (
	maxSessions = 1024
	// goneAfter is when a session without a request or a stream is let go.
	// Most clients never say that they have left.
	goneAfter = 5 * time.Minute

	formatVersion  = 1
	maxStored      = 2 * maxSessions
	maxStoredBytes = 32 << 20
)

var (
	errTooMany = fmt.Errorf("too many sessions: the limit is %d", maxSessions)
	errUnknown = errors.New("this session has ended; initialize again")
)

// sessions are the legacy clients. Those in use are live; all are on disk.
type sessions struct {
	engine *proxy.Engine
	store  string
	saves  sync.WaitGroup

	mu       sync.Mutex
	live     map[string]*session
	requests int // modern ones, which count towards the limit
}

type sessionFile struct {
	Version int `json:"version"`
	resume.Journal
}

func newSessions(engine *proxy.Engine, store string) *sessions {
	return &sessions{engine: engine, store: store, live: map[string]*session{}}
}

// path does not reveal the id, which is a credential.
func (all *sessions) path(e *endpoint, id string) string {
	return filepath.Join(all.store, cache.Digest(e.launch.Name, id)+".json")
}

func (all *sessions) open(e *endpoint) (*session, error) {
	return all.use(&session{id: rand.Text(), endpoint: e})
}

// enter returns a session, reviving it from disk if need be.
func (all *sessions) enter(e *endpoint, id string) (*session, error) {
	all.mu.Lock()
	s := all.live[id]
	all.mu.Unlock()
	if s == nil || s.endpoint != e {
		var file sessionFile
		data, err := os.ReadFile(all.path(e, id))
		if err != nil || json.Unmarshal(data, &file) != nil || file.Version != formatVersion {
			return nil, errUnknown
		}
		_ = os.Chtimes(all.path(e, id), time.Time{}, time.Now()) // only pruning depends on it
		s = &session{id: id, endpoint: e, journal: file.Journal}
	}
	return all.use(s)
}

// use counts a user of s, or of the live session that has its id.
func (all *sessions) use(s *session) (*session, error) {
	all.mu.Lock()
	switch live := all.live[s.id]; {
	case live != nil:
		s = live
	case len(all.live)+all.requests >= maxSessions:
		all.mu.Unlock()
		return nil, errTooMany
	case s.timer != nil: // it was let go a moment ago
		s = &session{id: s.id, endpoint: s.endpoint, journal: s.recorded()}
	}
	all.live[s.id] = s
	s.users++
	all.mu.Unlock()

	s.attach(all.engine)
	return s, nil
}

func (all *sessions) leave(s *session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if s.users--; s.timer != nil {
		s.timer.Reset(goneAfter)
		return
	}
	s.timer = time.AfterFunc(goneAfter, func() {
		all.release(func(other *session) bool { return other == s && s.users == 0 })
	})
}

// release detaches the chosen sessions from the engine. Their files stay.
func (all *sessions) release(chosen func(*session) bool) {
	var released []*session
	all.mu.Lock()
	for id, s := range all.live {
		if chosen(s) {
			released = append(released, s)
			delete(all.live, id)
			if s.timer != nil {
				s.timer.Stop()
			}
		}
	}
	all.mu.Unlock()
	for _, s := range released {
		s.attach(all.engine)
		s.engine.Close()
		s.openStream().end() // opening one ends the client's
	}
}

func (all *sessions) releaseAll(e *endpoint) {
	all.release(func(s *session) bool { return s.endpoint == e })
}

// end forgets a session for good.
func (all *sessions) end(s *session) {
	s.mu.Lock()
	s.deleted = true
	s.mu.Unlock()
	all.save(s)
	all.release(func(other *session) bool { return other == s })
}

// recording returns reply, extended to store what a request establishes.
func (all *sessions) recording(s *session, request wire.Message, reply proxy.Reply) proxy.Reply {
	if !resume.Concerns(request.Method) {
		return reply
	}
	return func(line string, final bool) {
		if response, _ := wire.Parse(line); final && response.Result.Exists() {
			s.mu.Lock()
			s.journal.Record(request)
			s.mu.Unlock()
			all.saves.Go(func() { all.save(s) })
		}
		reply(line, final)
	}
}

func (all *sessions) save(s *session) {
	s.saving.Lock()
	defer s.saving.Unlock()
	s.mu.Lock()
	data, err := json.Marshal(sessionFile{formatVersion, s.journal})
	deleted := s.deleted
	s.mu.Unlock()
	if deleted {
		_ = os.Remove(all.path(s.endpoint, s.id)) // it may never have been written
		return
	}
	if err = errors.Join(err, home.WriteFile(all.path(s.endpoint, s.id), data)); err != nil {
		slog.Warn("an HTTP session will not survive a restart", "cause", err)
	}
	home.Prune(all.store, maxStored, maxStoredBytes)
}

// count admits a modern request, or with -1 lets it go.
func (all *sessions) count(delta int) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	if delta > 0 && len(all.live)+all.requests >= maxSessions {
		return false
	}
	all.requests += delta
	return true
}
