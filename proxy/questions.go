package proxy

import (
	"crypto/rand"
	"strings"

	"mcpnap/proxy/wire"
)

// A question is a request that travels from a server to a client: sampling,
// elicitation, or our own roots/list.
type question struct {
	sess     *Session
	id       string    // ours, as JSON
	from     *instance // nil if it is ours
	serverID string    // as the server wrote it
	token    string    // the Key of its progress token
}

// newQuestion registers a question. Its id is random, so that a late answer to
// another run of the app matches nothing.
func (sess *Session) newQuestion(from *instance) *question {
	q := &question{sess: sess, from: from, id: `"mcpnap-` + rand.Text() + `"`}
	if sess.questions == nil {
		sess.questions = map[string]*question{}
	}
	sess.questions[q.id] = q
	if from != nil {
		from.questions++
	}
	return q
}

func (q *question) close() {
	delete(q.sess.questions, q.id)
	if q.from != nil {
		q.from.questions--
	}
}

// refuse answers the server in the client's stead.
func (q *question) refuse(why string) {
	if q.close(); q.from != nil {
		q.from.write(wire.Error(q.serverID, wire.CodeInternal, why))
	}
}

// withdraw tells the client that no answer is needed.
func (q *question) withdraw() {
	q.close()
	q.sess.tellAbout(q.from, wire.Cancellation(q.id))
}

func (in *instance) receiveQuestion(m wire.Message) {
	switch m.Method {
	case "ping":
		in.write(wire.Result(m.ID.Raw, "{}"))
		return
	case "roots/list":
		in.write(wire.Result(m.ID.Raw, `{"roots":`+in.tellRoots()+`}`))
		return
	}
	sess := in.addressee(m)
	if sess == nil || len(sess.questions) >= maxSessionCalls {
		why := "cannot tell which session " + m.Method + " is for. If this server needs it, choose Isolate in the menu"
		in.server.refusedAsk = in.server.refusedAsk || in.owner == nil
		in.log(why)
		in.write(wire.Error(m.ID.Raw, wire.CodeInternal, why))
		return
	}
	q := sess.newQuestion(in)
	q.serverID, q.token = strings.Clone(m.ID.Raw), m.Params.Get("_meta", "progressToken").Key()
	sess.tellAbout(in, m.With(m.ID, q.id))
}

// answered routes a client's response. Only the session that was asked can answer.
func (sess *Session) answered(m wire.Message) {
	q := sess.questions[m.ID.Key()]
	if q == nil {
		return
	}
	if q.close(); q.from == nil {
		sess.receiveRoots(m)
	} else {
		q.from.write(m.With(m.ID, q.serverID))
	}
}

// asked iterates over the instance's open questions.
func (in *instance) asked(yield func(*question) bool) {
	for _, sess := range in.server.sessions {
		for _, q := range sess.questions {
			if q.from == in && !yield(q) {
				return
			}
		}
	}
}

func (in *instance) withdrawQuestions() {
	for q := range in.asked {
		q.withdraw()
	}
}

// receiveCancellation handles a server withdrawing a question, or, in the
// modern era, ending a listen.
func (in *instance) receiveCancellation(m wire.Message) {
	id := m.Params.Get("requestId")
	if c := in.calls[upstreamID(id)]; c != nil && c.kind == listenCall {
		delete(in.calls, c.upstream)
		c.tell(m.With(id, c.id))
		c.finish("")
		return
	}
	for q := range in.asked {
		if wire.ValueOf(q.serverID).Key() == id.Key() {
			q.close()
			q.sess.tellAbout(in, m.With(id, q.id))
		}
	}
}

// addressee returns the session that a server's message must be meant for, or
// nil. MCP over stdio does not say, and a wrong guess would show one session
// another's data, so there is an addressee only when there is one candidate.
func (in *instance) addressee(m wire.Message) *Session {
	candidates := map[*Session]bool{}
	if t := in.holds.taskOf(m); t != nil {
		candidates[t.call.sess] = true
	} else {
		for _, c := range in.calls {
			if c.kind == realCall {
				candidates[c.sess] = true
			}
		}
	}
	if len(candidates) == 0 {
		for b := range in.members {
			candidates[b.sess] = true
		}
	}
	for sess := range candidates {
		if len(candidates) == 1 && !sess.closed {
			return sess
		}
	}
	return nil
}
