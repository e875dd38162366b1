package proxy

import (
	"cmp"
	"log/slog"
	"maps"

	"mcpnap/proxy/cache"
	"mcpnap/proxy/environ"
	"mcpnap/proxy/wire"
)

// maxHandshakes is how many stay in memory without a session that uses them.
const maxHandshakes = 16

// methodNotFound is the refusal that we give in a server's stead.
var methodNotFound = wire.ErrorObject(wire.CodeMethodNotFound, "Method not found")

// A handshake is the in-memory side of one cache entry.
type handshake struct {
	key   cache.Key
	entry *cache.Entry // nil for a miss

	loading, loaded bool
	rereading       bool // from a running instance
	probeKills      bool // the last process died when it was probed
}

func (s *server) handshakeAt(key cache.Key) *handshake {
	if s.handshakes[key] == nil {
		if len(s.handshakes) >= maxHandshakes+2*len(s.sessions) {
			s.evictHandshakes()
		}
		s.handshakes[key] = &handshake{key: key}
	}
	return s.handshakes[key]
}

func (s *server) evictHandshakes() {
	used := map[*handshake]bool{}
	for _, sess := range s.sessions {
		for b := range sess.bindings {
			used[b.handshake] = true
		}
	}
	maps.DeleteFunc(s.handshakes, func(_ cache.Key, h *handshake) bool { return !used[h] && h.entry != nil })
}

// loadHandshake reports whether the disk has been searched for b's handshake,
// and begins the search if not.
func (s *server) loadHandshake(b *binding) bool {
	if b.handshake == nil || b.handshake.entry == nil {
		b.handshake = s.handshakeAt(b.cacheKey())
	}
	h := b.handshake
	if h.entry != nil || h.loaded {
		return true
	}
	if !h.loading {
		h.loading = true
		recordings := s.recordings
		s.inBackground(func() {
			entry := s.engine.options.Cache.Load(h.key)
			s.do(func() {
				// A recording that ended meanwhile may have left a stand-in.
				h.loading, h.loaded = false, recordings == s.recordings
				h.entry = cmp.Or(h.entry, entry)
			})
		})
	}
	return false
}

// handshakeFor returns the handshake of c's client. If it returns nil, c has
// failed or must wait.
func (s *server) handshakeFor(c *call) *cache.Entry {
	b := c.binding
	if !s.loadHandshake(b) {
		return nil
	}
	h := b.handshake
	if h.entry != nil {
		s.record.Cached = true
		return h.entry
	}
	switch in := b.ready(); {
	case in != nil && !b.greeting.Modern:
		s.adopt(h, in.entry) // it was initialized exactly as this client asks
		return h.entry
	case in != nil:
		in.awaited = true
		s.reread(in, b)
		return nil
	}
	for _, in := range s.instances {
		if in.phase == starting && (in.handshake.key.Recipe == h.key.Recipe || in.probing && in.key.family == b.key.family) {
			c.await(in)
			return nil
		}
	}
	s.wakeFor(c)
	return nil
}

// adopt replaces a handshake and tells its sessions which lists differ.
func (s *server) adopt(h *handshake, entry *cache.Entry) {
	old := h.entry
	h.entry, h.probeKills = entry, false
	s.record.Cached = true
	s.recordings++
	for _, other := range s.handshakes {
		other.loaded = false // a miss may now have a stand-in
	}
	if old == nil {
		return
	}
	for _, l := range lists {
		if old.Lists[l.method] == nil || maps.Equal(old.Lists[l.method], entry.Lists[l.method]) {
			continue
		}
		for _, sess := range s.sessions {
			if b := sess.binding(); b != nil && b.handshake == h {
				sess.announceChange(l)
			}
		}
	}
}

// save writes an entry to disk, unless the server has put a secret in it.
func (s *server) save(key cache.Key, entry *cache.Entry, c Command) {
	secrets := environ.FindSecrets(c.Argv, c.Env, nil)
	for answer := range entry.Answers {
		if secrets.In(answer.Result) || secrets.In(answer.Error) {
			slog.Info("a handshake repeats a secret, so it is kept in memory only", "server", c.Name)
			return
		}
	}
	if err := s.engine.options.Cache.Save(key, entry); err != nil {
		slog.Warn("cannot cache a handshake", "server", c.Name, "cause", err)
	}
}

func (s *server) answerHello(c *call, entry *cache.Entry) {
	c.succeed(advertiseChanges(entry.Hello.Result))
	if pushesEvents(entry) {
		s.mustReconcile = true
		if in, _ := s.wake(c.binding, "claude/channel"); in != nil {
			in.wanted, in.earned = true, true
		}
	}
}

func capabilities(entry *cache.Entry) wire.Value {
	return wire.ValueOf(entry.Hello.Result).Get("capabilities")
}

// pushesEvents reports whether a server speaks unasked, and so must run while
// it has a session.
func pushesEvents(entry *cache.Entry) bool {
	return capabilities(entry).Get("experimental", "claude/channel").Exists()
}

// advertiseChanges sets listChanged for each list that the server has. Any of
// them may turn out to be stale, and some clients re-read only if it is set.
func advertiseChanges(hello string) string {
	for _, l := range lists {
		result := wire.ValueOf(hello)
		all := result.Get("capabilities")
		if own := all.Get(l.capability); own.IsObject() {
			hello = result.Set("capabilities", all.Set(l.capability, own.Set("listChanged", "true")))
		}
	}
	return hello
}

func (b *binding) negotiatedVersion() string {
	if b.handshake == nil || b.handshake.entry == nil {
		return b.greeting.Version
	}
	return wire.ValueOf(b.handshake.entry.Hello.Result).Get("protocolVersion").String()
}
