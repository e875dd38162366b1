package proxy

import (
	"errors"
	"slices"

	"mcpnap/proxy/wire"
)

// A Session is one client's connection to one server.
type Session struct {
	server *server
	recipe *Recipe
	send   func(line string)
	number int
	closed bool

	legacy, modern *binding
	mustRebind     bool

	calls     []*call              // unanswered, oldest first
	working   int                  // real calls that an instance has
	questions map[string]*question // asked of the client, by the Key of our id

	listed        map[string]bool // list methods that it has asked
	level         int             // index into logLevels
	subscriptions []string        // resource URIs
	roots         roots
}

// A Reply receives the messages that belong to one request. The last has final
// set, and is empty if there is no response. It must not block.
type Reply func(line string, final bool)

// Attach opens a session. Messages for its client go to send, in order, and
// send must not block.
func (e *Engine) Attach(r *Recipe, send func(line string)) *Session {
	s := e.serverFor(r)
	sess := &Session{server: s, recipe: r, send: send, roots: roots{list: FolderAsRoots(r.launch.Dir)}}
	s.do(func() {
		s.sessionCount++
		sess.number = s.sessionCount
		s.noteAttach(r)
		s.sessions = append(s.sessions, sess)
	})
	return sess
}

// Close ends the session and cancels its calls.
func (sess *Session) Close() {
	s := sess.server
	s.do(func() {
		sess.closed = true
		s.sessions = without(s.sessions, sess)
		for _, c := range slices.Clone(sess.calls) {
			c.cancel(wire.Message{})
		}
		for _, q := range sess.questions {
			q.refuse("the client has left")
		}
		s.mustReconcile = true
		s.record.LastSeen = coarseNow()
	})
}

// Serve hands the session each line of r, until r ends.
func (sess *Session) Serve(r *wire.Reader) {
	reply := sess.replyInline
	for {
		line, err := r.Line()
		if long, ok := errors.AsType[*wire.TooLongError](err); ok {
			sess.reject(long.Envelope, err, reply)
		} else if err != nil {
			return
		} else {
			sess.Receive(line, reply)
		}
	}
}

func (sess *Session) replyInline(line string, _ bool) {
	if line != "" {
		sess.send(line)
	}
}

// Receive handles a line from the client: a message or a batch.
func (sess *Session) Receive(line string, reply Reply) {
	if batch, ok := wire.Batch(line); ok {
		sess.receiveBatch(batch, reply)
	} else {
		sess.receiveOne(line, reply)
	}
}

func (sess *Session) receiveOne(line string, reply Reply) {
	if m, err := wire.Parse(line); err != nil {
		sess.reject(m, err, reply)
	} else {
		sess.Handle(m, reply)
	}
}

func (sess *Session) reject(m wire.Message, err error, reply Reply) {
	sess.server.do(func() {
		line := wire.Rejection(m, err)
		if q := sess.questions[m.ID.Key()]; q != nil && m.IsResponse() {
			q.refuse("the client's answer was refused: " + err.Error())
			line = ""
		}
		sess.server.later(func() { reply(line, true) })
	})
}

// Handle handles one parsed message from the client.
func (sess *Session) Handle(m wire.Message, reply Reply) {
	s := sess.server
	if m.IsRequest() {
		c := newCall(sess, m, reply) // scans the params, so outside the lock
		s.do(func() { c.attempt(s.admit) })
		return
	}
	s.do(func() {
		s.later(func() { reply("", true) })
		if m.IsResponse() {
			sess.answered(m)
		} else {
			sess.notified(m)
		}
	})
}

// notified handles a notification. None wakes a server.
func (sess *Session) notified(m wire.Message) {
	switch m.Method {
	case "notifications/initialized", "initialize": // an instance has had ours
	case "notifications/cancelled":
		key := m.Params.Get("requestId").Key()
		if i := slices.IndexFunc(sess.calls, func(c *call) bool { return c.key == key }); i >= 0 {
			sess.calls[i].cancel(m)
		}
	case "notifications/roots/list_changed":
		sess.rootsChanged()
	case "notifications/progress":
		token := m.Params.Get("progressToken").Key()
		for _, q := range sess.questions {
			if q.from != nil && q.token == token {
				q.from.write(m.Text)
			}
		}
	default:
		if b := sess.binding(); b != nil && b.ready() != nil {
			b.ready().write(m.Text)
		}
	}
}

// tell sends the client a message that belongs to no request.
func (sess *Session) tell(line string) {
	sess.server.later(func() { sess.send(line) })
}

// tellAbout sends a message from in along with the session's latest call
// there, if it has one. Over HTTP that picks the stream.
func (sess *Session) tellAbout(in *instance, line string) {
	for _, c := range slices.Backward(sess.calls) {
		if c.instance == in && c.kind == realCall {
			c.tell(line)
			return
		}
	}
	sess.tell(line)
}
