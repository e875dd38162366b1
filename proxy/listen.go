package proxy

import (
	"slices"
	"strconv"

	"mcpnap/proxy/cache"
	"mcpnap/proxy/wire"
)

// listen handles the modern era's subscriptions/listen. One that asks only for
// list changes is ours to hold, awake or asleep. Any other needs the server.
func (s *server) listen(c *call, entry *cache.Entry) {
	switch {
	case !c.filter().IsObject():
		c.fail(wire.CodeInvalidParams, "subscriptions/listen needs a notifications filter")
	case c.needsServer():
		s.relay(c)
	default:
		c.acknowledge(entry)
	}
}

func (c *call) filter() wire.Value { return c.msg.Params.Get("notifications") }

func (c *call) needsServer() bool {
	for key, value := range c.filter().Members {
		forList := slices.ContainsFunc(lists, func(l list) bool { return l.filter() == key })
		if !forList && (value.True() || value.IsObject() || len(value.Items()) > 0) {
			return true
		}
	}
	return false
}

func (c *call) listensFor(l list) bool { return c.acknowledged && c.filter().Get(l.filter()).True() }

func (c *call) subscriptionParams() string {
	return `{"_meta":{"` + wire.MetaSubscription + `":` + c.id + `}}`
}

func (c *call) acknowledge(entry *cache.Entry) {
	honoured := "{}"
	for _, l := range lists {
		if c.filter().Get(l.filter()).True() && capabilities(entry).Get(l.capability).Exists() {
			honoured = wire.ValueOf(honoured).Set(l.filter(), "true")
		}
	}
	c.acknowledged = true
	c.tell(wire.Notification("notifications/subscriptions/acknowledged",
		wire.ValueOf(c.subscriptionParams()).Set("notifications", honoured)))
}

// listenForChanges opens the one listen that feeds all those that we hold.
func (in *instance) listenForChanges(entry *cache.Entry) {
	filter := ""
	for _, l := range lists {
		if capabilities(entry).Get(l.capability, "listChanged").True() {
			filter = wire.ValueOf(filter).Set(l.filter(), "true")
		}
	}
	if filter != "" {
		params := in.greeting.Params(`{"notifications":` + filter + `}`)
		in.standing.listen = in.ask("subscriptions/listen", params, func(wire.Message) {})
	}
}

// resumeListens gives the instance the listens that an earlier one had.
func (in *instance) resumeListens(sess *Session) {
	for _, c := range sess.calls {
		if c.acknowledged && c.instance == nil && c.needsServer() {
			in.send(c)
		}
	}
}

// dropStrayListens takes back the listens of sessions that have moved to
// another instance, and returns how many remain.
func (in *instance) dropStrayListens() (remaining int) {
	for id, c := range in.calls {
		switch {
		case c.kind != listenCall:
		case c.acknowledged && c.binding.key != in.key:
			in.write(wire.Cancellation(strconv.FormatInt(id, 10)))
			delete(in.calls, id)
			c.instance, in.server.mustReconcile = nil, true
		default:
			remaining++
		}
	}
	return remaining
}

// receiveOnListen passes on a notification of a client's listen. The client
// sees one acknowledgement, however many instances give one.
func (in *instance) receiveOnListen(m wire.Message, tag wire.Value) {
	c := in.calls[upstreamID(tag)]
	if c == nil || c.kind != listenCall {
		return
	}
	if m.Method == "notifications/subscriptions/acknowledged" {
		if c.acknowledged {
			return
		}
		c.acknowledged, in.earned = true, true
	}
	c.tell(m.With(tag, c.id))
}
