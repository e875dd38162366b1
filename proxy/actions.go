package proxy

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Actions name a server by the ID of its snapshot.

// ErrNoSession says that an action needs a client's environment and greeting,
// and that no session has brought them since the Engine began.
var ErrNoSession = errors.New("no client has connected to it yet")

func (e *Engine) act(id string, action func(*server) error) (err error) {
	e.mu.Lock()
	s := e.byID[id]
	e.mu.Unlock()
	if s == nil {
		return fmt.Errorf("no server has the id %q", id)
	}
	s.do(func() { err = action(s) })
	return err
}

// Register lists a server that has no session yet.
func (e *Engine) Register(r *Recipe) {
	s := e.serverFor(r)
	s.do(func() { s.noteAttach(r) })
}

// Kill ends a server's instances, or only the one with the given pid, and
// returns their number when they are gone. Sessions stay, and their next call wakes it.
func (e *Engine) Kill(id string, pid int) (int, error) {
	return e.stopWhere(id, func(in *instance) bool { return pid == 0 || in.pid() == pid })
}

// KillIdle is Kill for the instances that are counting down.
func (e *Engine) KillIdle(id string) (int, error) {
	return e.stopWhere(id, func(in *instance) bool { return in.state() == Idle })
}

func (e *Engine) stopWhere(id string, chosen func(*instance) bool) (int, error) {
	var stopped []*instance
	err := e.act(id, func(s *server) error {
		for _, in := range s.instances {
			if chosen(in) {
				in.kill(s.record.Name + " was stopped by Kill before it answered. The next call starts it again")
				stopped = append(stopped, in)
			}
		}
		return nil
	})
	for _, in := range stopped {
		<-in.gone
	}
	return len(stopped), err
}

// Start wakes the instance that the server's most recent session would use.
func (e *Engine) Start(id string) error {
	return e.act(id, func(s *server) error {
		sessions, err := s.sessionsToActFor()
		if err != nil {
			return err
		}
		b := sessions[0].binding()
		if b.update(); b.sess.closed && b.place.mode == Isolated {
			return fmt.Errorf("%s is isolated and has no session, so nothing could use the process", s.record.Name)
		}
		s.forgetFailures()
		in, _ := s.wake(b, "Start now")
		in.wanted, in.earned = true, true
		return nil
	})
}

// Refresh reads the server's handshake again, starting it for that long if it sleeps.
func (e *Engine) Refresh(id string) error {
	return e.act(id, func(s *server) error {
		sessions, err := s.sessionsToActFor()
		if err == nil {
			s.refresh(sessions)
		}
		return err
	})
}

// sessionsToActFor returns the sessions that have greeted the server, the most
// recent first. If all have left, the last one still says how to start it.
func (s *server) sessionsToActFor() ([]*Session, error) {
	if why := s.unavailable(); why != "" {
		return nil, errors.New(why)
	}
	if s.latest == nil {
		return nil, ErrNoSession
	}
	var sessions []*Session
	for _, sess := range slices.Backward(s.sessions) {
		if sess != s.latest && sess.binding() != nil {
			sessions = append(sessions, sess)
		}
	}
	if !s.latest.closed || len(sessions) == 0 {
		sessions = slices.Insert(sessions, 0, s.latest)
	}
	return sessions, nil
}

// Latest returns the launch and greeting of the server's most recent session.
func (e *Engine) Latest(id string) (l Launch, g Greeting, err error) {
	err = e.act(id, func(s *server) error {
		if s.latest == nil {
			return ErrNoSession
		}
		l, g = s.latest.recipe.launch, s.latest.binding().greeting
		return nil
	})
	return l, g, err
}

// SetRemoved takes a server off the list and turns it off for the sessions
// that it still has, or undoes that.
func (e *Engine) SetRemoved(id string, removed bool) error {
	return e.act(id, func(s *server) error {
		wasOff := s.unavailable() != ""
		s.record.Removed = removed
		s.switched(wasOff)
		return nil
	})
}

// reclaimAfter is how long an instance is safe from Reclaim after it was used.
const reclaimAfter = 10 * time.Minute

// Reclaim stops idle instances, least recently used first, until their
// footprints add up to want. It returns their names and that sum.
func (e *Engine) Reclaim(want uint64) (names []string, freed uint64) {
	type candidate struct {
		in        *instance
		idleSince time.Time
	}
	var candidates []candidate
	for _, s := range e.all() {
		s.view(func() {
			for _, in := range s.current {
				if in.reclaimable() {
					candidates = append(candidates, candidate{in, in.idleSince})
				}
			}
		})
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return a.idleSince.Compare(b.idleSince) })
	for _, c := range candidates {
		c.in.server.do(func() {
			if freed < want && c.in.reclaimable() {
				names = append(names, c.in.server.record.Name)
				freed += c.in.process.Usage().Footprint
				c.in.stop("")
			}
		})
	}
	return names, freed
}

// reclaimable requires word that a stop loses nothing: the catalog's, or the
// user's in the form of a timeout for this very server.
func (in *instance) reclaimable() bool {
	safe := in.recipe.facts.Known() && !in.recipe.facts.HoldsState && !in.recipe.facts.MayShare
	own := in.server.own.IdleTimeout
	return in.state() == Idle && time.Since(in.idleSince) >= reclaimAfter && (own > 0 || own == 0 && safe)
}
