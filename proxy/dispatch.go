package proxy

import (
	"fmt"
	"slices"

	"mcpnap/proxy/wire"
)

const (
	maxSessionCalls = 1024
	maxWaitingBytes = 4 * wire.MaxMessage
)

// legacyOnly are the requests that the modern era has dropped.
var legacyOnly = []string{"initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"}

// admit validates a new call for its era, and answers it or queues it.
func (s *server) admit(c *call) {
	sess := c.sess
	greeting, err := modernGreeting(c.meta)
	if err == nil && !greeting.Modern && c.method == "initialize" {
		greeting, err = legacyGreeting(c.msg.Params)
	}
	switch {
	case sess.closed:
		c.finish("")
	case err != nil:
		c.fail(wire.CodeInvalidParams, err.Error())
	case slices.Contains(s.settings.RefuseMethods, c.method):
		c.fail(wire.CodeMethodNotFound, c.method+" is listed in refuse_methods")
	case greeting.Modern && slices.Contains(legacyOnly, c.method), !greeting.Modern && c.method == "server/discover":
		c.fail(wire.CodeMethodNotFound, c.method+" is not a method of this protocol version")
	case c.method == "ping":
		c.succeed("{}")
	case greeting.Version == "" && sess.legacy == nil:
		c.fail(wire.CodeInvalidRequest, c.method+" came before initialize, and has no protocol version in _meta")
	case len(sess.calls) >= maxSessionCalls:
		c.fail(wire.CodeInternal, fmt.Sprintf("this session is at the limit of %d open requests", maxSessionCalls))
	case s.waitingBytes+len(c.msg.Text) > maxWaitingBytes:
		c.fail(wire.CodeInternal, fmt.Sprintf("the requests waiting for this server are at the limit of %d MiB", maxWaitingBytes>>20))
	default:
		if greeting.Modern && c.method == "subscriptions/listen" {
			c.kind = listenCall
		}
		c.binding = sess.bindingFor(greeting)
		sess.calls = append(sess.calls, c)
		s.latest = sess
		s.enqueue(c)
	}
}

// bindingFor returns the binding of a request that carried g, which is zero
// for a legacy request after initialize.
func (sess *Session) bindingFor(g Greeting) *binding {
	if g.Version == "" {
		return sess.legacy
	}
	slot := &sess.legacy
	if g.Modern {
		slot = &sess.modern
	}
	if *slot == nil || (*slot).greeting != g {
		*slot = sess.bind(g)
		sess.server.record.Greeting = sess.binding().greeting
	}
	return *slot
}

func (s *server) enqueue(c *call) {
	s.waiting = append(s.waiting, c)
	s.waitingBytes += len(c.msg.Text)
}

// retryWaiting gives each waiting call another chance, in order.
func (s *server) retryWaiting() {
	s.waitingBytes = 0
	s.waiting = slices.DeleteFunc(s.waiting, func(c *call) bool {
		if c.awaits = nil; !c.done {
			c.attempt(s.try)
		}
		if c.done || c.instance != nil || c.acknowledged {
			return true
		}
		s.waitingBytes += len(c.msg.Text)
		return false
	})
}

// try answers c, sends it to an instance, or leaves it waiting after setting
// in motion whatever it waits for. It may run any number of times.
func (s *server) try(c *call) {
	b := c.binding
	if why := s.unavailable(); why != "" {
		s.answerWhileOff(c, why)
		return
	}
	isHello := c.method == "initialize" || c.method == "server/discover"
	if b.greeting.Modern && c.kind == realCall && !isHello && b.ready() != nil {
		s.relay(c) // a running server judges the request for itself
		return
	}

	entry := s.handshakeFor(c)
	switch {
	case entry == nil:
	case entry.Hello.Error != "":
		c.finish(wire.Failure(c.id, entry.Hello.Error))
	case isHello:
		s.answerHello(c, entry)
	case c.kind == listCall:
		s.answerList(c, entry)
	case c.kind == listenCall:
		s.listen(c, entry)
	case c.method == "logging/setLevel":
		s.setLevel(c, entry)
	case c.method == "resources/unsubscribe":
		s.unsubscribe(c)
	default:
		s.relay(c)
	}
}

// answerWhileOff keeps the session connected to a server that offers nothing.
func (s *server) answerWhileOff(c *call, why string) {
	b := c.binding
	l, isList := listFor(c.method)
	switch {
	case s.closed:
		c.fail(wire.CodeInternal, why)
	case isList && b.greeting.Modern:
		c.succeed(`{"` + l.field + `":[],"resultType":"complete","ttlMs":0,"cacheScope":"private"}`)
	case isList:
		c.sess.markListed(l)
		c.succeed(`{"` + l.field + `":[]}`)
	case c.method == "logging/setLevel":
		c.succeed("{}")
	case c.method != "initialize" && c.method != "server/discover" && c.kind != listenCall:
		c.fail(wire.CodeInternal, why)
	case !s.loadHandshake(b):
	case b.handshake.entry != nil && b.handshake.entry.Hello.Error == "" && c.kind == listenCall:
		c.acknowledge(b.handshake.entry)
	case b.handshake.entry != nil && b.handshake.entry.Hello.Error == "":
		c.succeed(advertiseChanges(b.handshake.entry.Hello.Result))
	case b.greeting.Modern:
		c.fail(wire.CodeMethodNotFound, why) // its era is unknown; the client falls back
	default:
		c.succeed(advertiseChanges(`{"protocolVersion":` + wire.Quote(b.greeting.Version) +
			`,"capabilities":{"tools":{}},"serverInfo":{"name":` + wire.Quote(s.record.Name) + `,"version":"0"}}`))
	}
}
