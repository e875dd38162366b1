package proxy

import (
	"maps"
	"strconv"
	"time"

	"mcpnap/proxy/wire"
)

// cancelledLinger is how long a cancelled call may still be the cause of what
// a server says.
const cancelledLinger = 30 * time.Second

// relay takes c to its instance, waking one if need be.
func (s *server) relay(c *call) {
	if !c.sess.rootsKnown(c) || c.refuseForeignTask() {
		return
	}
	if in := s.wakeFor(c); in != nil {
		in.send(c)
	}
}

// send gives c to the process under an id, and a progress token, that no other
// session's call has.
func (in *instance) send(c *call) {
	in.lastID++
	c.instance, c.upstream = in, in.lastID
	in.calls[c.upstream] = c
	m, id := c.msg, strconv.FormatInt(c.upstream, 10)
	in.write(m.With2(wire.Edit{Old: m.ID, New: id}, wire.Edit{Old: c.meta.Get("progressToken"), New: id}))
	if c.kind == listCall {
		return
	}
	in.wanted = true
	if c.kind == listenCall {
		in.server.mustReconcile = true
		return
	}
	in.working++
	c.sess.working++
	in.server.record.LastCall = coarseNow()
	if c.method == "resources/subscribe" {
		in.subscribing(c)
	}
	in.holds.sending(c)
	c.msg, c.meta = wire.Message{}, wire.Value{}
	c.noteProgress()
	in.watchCall(c)
}

// ask sends a request of our own. The answer is handled under the lock.
func (in *instance) ask(method, params string, answered func(wire.Message)) int64 {
	in.lastID++
	in.asks[in.lastID] = answered
	in.write(wire.Request(strconv.FormatInt(in.lastID, 10), method, params))
	return in.lastID
}

// withdraw tells the process that c is cancelled.
func (in *instance) withdraw(c *call, notice wire.Message) {
	id := strconv.FormatInt(c.upstream, 10)
	if notice.Text != "" {
		in.write(notice.With(notice.Params.Get("requestId"), id))
	} else {
		in.write(wire.Cancellation(id))
	}
	if c.kind != realCall {
		delete(in.calls, c.upstream)
		return
	}
	c.cancelled, in.earned = time.Now(), true
	in.server.alarmAt(c.cancelled.Add(cancelledLinger))
}

func (in *instance) forgetCancelled() {
	maps.DeleteFunc(in.calls, func(_ int64, c *call) bool {
		return c.done && in.server.due(c.cancelled.Add(cancelledLinger))
	})
}

// occupied reports whether the process may be too busy to answer promptly.
func (in *instance) occupied() bool {
	for _, c := range in.calls {
		if c.kind == realCall {
			return true
		}
	}
	return false
}

// upstreamID reads an id or token that we issued.
func upstreamID(v wire.Value) int64 {
	if v.IsString() { // some servers turn numbers into strings
		id, _ := strconv.ParseInt(v.String(), 10, 64)
		return id
	}
	return int64(v.Float())
}

// receive routes a message from the process.
func (in *instance) receive(m wire.Message) {
	switch {
	case in.phase == stopping:
	case m.IsResponse():
		in.receiveResponse(m)
	case m.IsRequest():
		in.receiveQuestion(m)
	default:
		in.receiveNotification(m)
	}
}

func (in *instance) receiveResponse(m wire.Message) {
	id := upstreamID(m.ID)
	if answered := in.asks[id]; answered != nil {
		delete(in.asks, id)
		answered(m)
		return
	}
	c := in.calls[id]
	if c == nil {
		if id == 0 {
			in.log("a response to no request: " + m.Text)
		}
		return
	}
	delete(in.calls, id)
	if c.kind != listCall && !in.earned {
		in.earned = m.Code() != wire.CodeMethodNotFound
		in.wanted = in.earned
	}
	restoreID := wire.Edit{Old: m.ID, New: c.id}
	var other wire.Edit
	switch {
	case c.kind == listenCall:
		other = wire.Edit{Old: m.Result.Get("_meta", wire.MetaSubscription), New: c.id}
	case c.uri != "" && m.Failed():
		in.subscriptionRefused(c)
	case c.method == "tasks/list":
		other = in.ownTasksOnly(c, m.Result.Get("tasks"))
	default:
		in.noteHolds(c, m)
	}
	in.noteAnswered(c)
	c.finish(m.With2(restoreID, other))
}

// receiveOversized fails the one exchange that a dropped line belonged to.
func (in *instance) receiveOversized(long *wire.TooLongError) {
	switch m := long.Envelope; {
	case m.IsRequest():
		in.write(wire.Rejection(m, long))
	case m.ID.Exists():
		if failure, err := wire.Parse(wire.Error(m.ID.Raw, wire.CodeInternal, "the server's answer was dropped: "+long.Error())); err == nil {
			in.receive(failure)
		}
	}
}

func (in *instance) receiveNotification(m wire.Message) {
	if tag := m.Params.Get("_meta", wire.MetaSubscription); tag.Exists() && upstreamID(tag) != in.standing.listen {
		in.receiveOnListen(m, tag)
		return
	}
	for _, l := range lists {
		if m.Method == l.notification() {
			in.listChanged(l, m)
			return
		}
	}
	switch m.Method {
	case "notifications/subscriptions/acknowledged": // of our own listen
	case "notifications/progress":
		in.receiveProgress(m)
	case "notifications/cancelled":
		in.receiveCancellation(m)
	case "notifications/resources/updated":
		in.resourceUpdated(m)
	default:
		sess := in.addressee(m)
		if sess == nil {
			in.log("no single session to deliver this to: " + m.Text)
		} else if m.Method != "notifications/message" || sess.wantsLog(m) {
			sess.tellAbout(in, m.Text)
		}
	}
}
