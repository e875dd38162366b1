package proxy

import (
	"mcpnap/proxy/cache"
	"mcpnap/proxy/wire"
)

// A list is one of the four that belong to the handshake.
type list struct {
	method     string
	field      string // of the result
	capability string
}

var lists = []list{
	{"tools/list", "tools", "tools"},
	{"prompts/list", "prompts", "prompts"},
	{"resources/list", "resources", "resources"},
	{"resources/templates/list", "resourceTemplates", "resources"},
}

func (l list) notification() string { return "notifications/" + l.capability + "/list_changed" }

// filter is the list's switch in subscriptions/listen.
func (l list) filter() string { return l.capability + "ListChanged" }

func listFor(method string) (list, bool) {
	for _, l := range lists {
		if l.method == method {
			return l, true
		}
	}
	return list{}, false
}

// answerList serves a page from the cache, unless a running instance may know
// better. A session's first ask never waits behind another's slow call.
func (s *server) answerList(c *call, entry *cache.Entry) {
	l, _ := listFor(c.method)
	in := c.binding.ready()
	if in != nil && !in.greeting.Modern {
		entry = in.entry
	}
	cursor := c.msg.Params.Get("cursor").String()
	page, cached := entry.Lists[l.method][cursor]
	changed := in != nil && in.changed[l.capability]

	switch {
	case !cached && in == nil:
		s.relay(c) // the start may record it, and then need not last
		return
	case in == nil:
	case !cached, cursor != "" && changed, cursor == "" && c.sess.listed[l.method], (changed || entry != in.entry) && !in.occupied():
		c.sess.markListed(l)
		in.wanted = in.wanted || !cached
		in.send(c)
		return
	}

	c.sess.markListed(l)
	if page.Error != "" {
		c.finish(wire.Failure(c.id, page.Error))
		return
	}
	c.succeed(page.Result)
	if changed {
		c.sess.announceChange(l) // the second ask will go to the instance
	}
}

func (sess *Session) markListed(l list) {
	if sess.listed == nil {
		sess.listed = map[string]bool{}
	}
	sess.listed[l.method] = true
}

// announceChange tells the client, in its era, that a list has changed.
func (sess *Session) announceChange(l list) {
	if sess.legacy != nil {
		sess.tell(wire.Notification(l.notification(), ""))
	}
	for _, c := range sess.calls {
		if c.listensFor(l) {
			c.tell(wire.Notification(l.notification(), c.subscriptionParams()))
		}
	}
}

// listChanged passes on an instance's own announcement.
func (in *instance) listChanged(l list, m wire.Message) {
	in.changed[l.capability] = true
	if in.phase != ready {
		return // the lists are being read, and will be compared
	}
	for b := range in.members {
		if !b.greeting.Modern {
			b.sess.tell(m.Text)
		}
		for _, c := range b.sess.calls {
			if c.listensFor(l) && c.instance == nil { // else the server tells that listen itself
				c.tell(wire.Notification(m.Method, c.subscriptionParams()))
			}
		}
	}
}

// revertLists tells the sessions of a stopping instance that what it added to
// its lists is gone with it.
func (in *instance) revertLists() {
	for b := range in.members {
		for _, l := range lists {
			if in.changed[l.capability] && l.field == l.capability {
				b.sess.announceChange(l)
			}
		}
	}
}
