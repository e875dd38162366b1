package proxy

import (
	"strconv"

	"mcpnap/proxy/cache"
)

// An instanceKey is equal for exactly the sessions that may share an instance.
type instanceKey struct {
	family   string // command, folder and environment
	protocol string // the era, and for the legacy one what initialize says
	scope    string // the roots of a project, or the number of an isolated session
}

// A binding ties a session, in one era, to a handshake and to an instance.
type binding struct {
	sess      *Session
	greeting  Greeting
	place     *placement
	key       instanceKey
	handshake *handshake // nil until one is needed, then fixed: the client has seen it
}

func (sess *Session) bind(g Greeting) *binding {
	b := &binding{sess: sess, greeting: g.detached()}
	b.update()
	return b
}

// update works out which instance serves b under the current settings and roots.
func (b *binding) update() {
	sess := b.sess
	b.place = sess.recipe.place(sess.server.settings)
	b.key = instanceKey{family: b.place.family, protocol: "modern"}
	if !b.greeting.Modern {
		b.key.protocol = b.offered().protocol()
	}
	switch {
	case b.place.mode == Isolated:
		b.key.scope = strconv.Itoa(sess.number)
	case b.place.mode == Project && !b.greeting.Modern:
		b.key.scope = rootSet(sess.roots.list)
	}
}

func (b *binding) offered() Greeting { return b.greeting.offered(b.place.mode) }

func (b *binding) cacheKey() cache.Key {
	return b.sess.recipe.cacheKey(b.place, b.offered().protocol())
}

// instance returns the instance that serves b, or nil.
func (b *binding) instance() *instance { return b.sess.server.current[b.key] }

// ready returns that instance if it can take calls, or nil.
func (b *binding) ready() *instance {
	if in := b.instance(); in != nil && in.phase == ready {
		return in
	}
	return nil
}

// bindings iterates over the session's bindings. A client that probes and
// falls back has one in each era.
func (sess *Session) bindings(yield func(*binding) bool) {
	if sess.legacy != nil && !yield(sess.legacy) {
		return
	}
	if sess.modern != nil {
		yield(sess.modern)
	}
}

// binding returns the one in use, or nil before the first request.
func (sess *Session) binding() *binding {
	for b := range sess.bindings {
		return b
	}
	return nil
}

// rebind follows a change of settings or roots. A session with calls in flight
// stays with their instance until the last one ends.
func (sess *Session) rebind() {
	if sess.mustRebind = sess.working > 0; sess.mustRebind {
		return
	}
	for b := range sess.bindings {
		b.update()
	}
	for _, c := range sess.calls {
		c.binding.update()
	}
	sess.server.mustReconcile = true
}

// members iterates over the bindings that in serves.
func (in *instance) members(yield func(*binding) bool) {
	for _, sess := range in.server.sessions {
		for b := range sess.bindings {
			if b.key == in.key && !yield(b) {
				return
			}
		}
	}
}
