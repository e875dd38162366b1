package proxy

import (
	"strings"
	"time"

	"mcpnap/proxy/wire"
)

type callKind int

const (
	realCall   callKind = iota // keeps an instance active, and is never sent twice
	listCall                   // does not reset the countdown, and can be asked again
	listenCall                 // open until cancelled, across instances
)

// A call is a client's request, from its arrival until its answer.
type call struct {
	sess    *Session
	binding *binding
	reply   Reply
	kind    callKind
	arrived time.Time

	msg     wire.Message // dropped once a real call is sent, as it may be large
	meta    wire.Value
	method  string
	id, key string // as the client wrote it, and as a map key
	token   string // the client's progress token, as written

	awaits   *instance // whose start it waits for
	instance *instance // that has it
	upstream int64     // its id and progress token there
	done     bool

	cancelled    time.Time
	progress     progress
	uri          string // of resources/subscribe
	mayHold      bool   // its result may leave work unfinished
	task         *task  // that it asks about
	acknowledged bool   // a listen, towards the client
}

func newCall(sess *Session, m wire.Message, reply Reply) *call {
	meta := m.Params.Get("_meta")
	c := &call{
		sess: sess, reply: reply, arrived: time.Now(), msg: m, meta: meta, method: strings.Clone(m.Method),
		id: strings.Clone(m.ID.Raw), key: m.ID.Key(), token: strings.Clone(meta.Get("progressToken").Raw),
	}
	if _, ok := listFor(c.method); ok {
		c.kind = listCall
	}
	return c
}

// attempt runs one step of the call's handling. If that panics, only the call fails.
func (c *call) attempt(step func(*call)) {
	if !guard(func() { step(c) }) {
		c.fail(wire.CodeInternal, "internal error; see mcpnap.log")
	}
}

// tell sends the client a message that belongs to c.
func (c *call) tell(line string) {
	c.sess.server.later(func() { c.reply(line, false) })
}

func (c *call) succeed(result string)         { c.finish(wire.Result(c.id, result)) }
func (c *call) fail(code int, message string) { c.finish(wire.Error(c.id, code, message)) }

// finish gives the call its one answer, which is empty if it was cancelled.
func (c *call) finish(response string) {
	if c.done {
		return
	}
	c.done = true
	sess := c.sess
	sess.calls = without(sess.calls, c)
	sess.server.later(func() { c.reply(response, true) })
	if in := c.instance; in != nil && c.kind == realCall {
		in.working--
		if sess.working--; sess.mustRebind {
			sess.rebind()
		}
	}
	if c.kind == listenCall {
		sess.server.mustReconcile = true
	}
}

// cancel withdraws the call. The client's own notice, if there is one, is passed on.
func (c *call) cancel(notice wire.Message) {
	if in := c.instance; in != nil {
		in.withdraw(c, notice)
	}
	c.finish("")
}
