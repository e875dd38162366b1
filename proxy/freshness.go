package proxy

import (
	"log/slog"
	"time"

	"mcpnap/proxy/cache"
	"mcpnap/proxy/wire"
)

// recorded takes in the handshake that a start has read, and opens the
// instance for calls if it may serve them.
func (in *instance) recorded(entry *cache.Entry, mayServe bool) {
	s := in.server
	s.adopt(in.handshake, entry)
	if in.phase != starting {
		return
	}
	delete(s.failures, failureKey(in.key))
	s.failure = nil
	if !mayServe {
		in.announceReady()
		in.stop("")
		return
	}
	in.phase, in.probing, in.entry = ready, false, entry
	s.mustReconcile = true

	// Sessions that share the instance may have come by other cache keys.
	for b := range in.members {
		if h := b.handshake; h != nil && h.entry != entry && !b.greeting.Modern {
			s.adopt(h, entry)
			s.inBackground(func() { s.save(h.key, entry, in.place.command) })
		}
	}
}

// reread records b's handshake from a running instance.
func (s *server) reread(in *instance, b *binding) {
	h := b.handshake
	if h.rereading {
		return
	}
	h.rereading = true
	rec := &recorder{in: in, greeting: b.offered(), handshake: h}
	hello := in.entry.Hello
	s.inBackground(func() {
		entry, keep := rec.readAgain(hello)
		if keep {
			rec.save(entry)
		}
		s.do(func() {
			if h.rereading = false; entry == nil {
				return
			}
			if s.adopt(h, entry); keep && (h == in.handshake || !in.greeting.Modern) {
				in.entry = entry
			}
			if !keep {
				delete(s.handshakes, h.key) // it answers those who waited, and the next asks again
			}
		})
	})
}

// readAgain returns the instance's handshake as it is now, and whether that is
// worth keeping. A legacy instance cannot be greeted twice, so its hello stands.
func (r *recorder) readAgain(hello cache.Answer) (entry *cache.Entry, keep bool) {
	if r.greeting.Modern {
		answer, ok := r.wait(r.ask(r.greeting.Hello()), nil)
		if !ok {
			return nil, false
		}
		if hello = (cache.Answer{Result: answer.Result.Raw}); answer.Failed() {
			return &cache.Entry{Hello: cache.Answer{Error: answer.Error.Raw}}, answer.Code() == wire.CodeUnsupportedVersion
		}
	}
	entry = &cache.Entry{Hello: hello}
	if entry.Lists = r.readLists(capabilities(entry)); entry.Lists == nil {
		return nil, false
	}
	return entry, true
}

// forgetHandshakes makes the next session record its own. Those that are
// attached keep what they have seen.
func (s *server) forgetHandshakes() {
	for key := range s.handshakes {
		s.later(func() {
			if err := s.engine.options.Cache.Forget(key); err != nil {
				slog.Warn("cannot drop a cached handshake", "cause", err)
			}
		})
	}
	clear(s.handshakes)
}

// refresh records anew the handshake of each given session.
func (s *server) refresh(sessions []*Session) {
	s.forgetFailures()
	s.refreshed, s.needsLauncher = time.Now(), false
	seen := map[string]bool{}
	for _, sess := range sessions {
		for b := range sess.bindings {
			b.update()
			recipe := b.cacheKey().Recipe
			if b.handshake == nil || seen[recipe] {
				continue
			}
			seen[recipe] = true
			if in := b.ready(); in != nil {
				s.reread(in, b)
			} else if sess.binding().ready() == nil && (b == sess.modern || sess.modern == nil) {
				s.wake(b, "Refresh cache") // a probe records both eras
			}
		}
	}
}
