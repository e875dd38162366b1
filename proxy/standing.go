package proxy

import (
	"slices"
	"strings"
	"time"

	"mcpnap/proxy/cache"
	"mcpnap/proxy/wire"
)

// preparePatience is how long calls wait for an instance to confirm a log
// level or a subscription. Servers may handle requests in any order.
const preparePatience = 2 * time.Second

// standing is what an instance has been told on its sessions' behalf. Sessions
// keep their own wishes, which outlive instances, and reconcile closes the gap.
type standing struct {
	level         int
	subscriptions []string
	listen        int64 // our own, for list changes in the modern era
	roots         string
	toldRoots     string
	heldBy        string

	unconfirmed int
	prepareBy   time.Time
}

// logLevels are in order of severity. Index 0 stands for no choice.
var logLevels = []string{"", "debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// reconcile brings a ready instance in line with what its sessions want.
func (in *instance) reconcile() {
	if in.phase != ready {
		return
	}
	st := &in.standing
	st.heldBy = ""
	level := 0
	var uris []string
	for b := range in.members {
		if pushesEvents(in.entry) {
			st.heldBy = "pushes events"
		}
		if b.greeting.Modern {
			in.resumeListens(b.sess)
			continue
		}
		if l := b.sess.level; l != 0 && (level == 0 || l < level) {
			level = l // the most verbose; each session's messages are filtered
		}
		uris = append(uris, b.sess.subscriptions...)
	}
	slices.Sort(uris)
	uris = slices.Compact(uris)
	if len(uris) > 0 || in.dropStrayListens() > 0 {
		st.heldBy = "subscription"
	}

	if level != 0 && level != st.level {
		st.level = level
		in.prepare("logging/setLevel", `{"level":"`+logLevels[level]+`"}`)
	}
	for _, uri := range uris {
		if !slices.Contains(st.subscriptions, uri) {
			in.prepare("resources/subscribe", `{"uri":`+wire.Quote(uri)+`}`)
		}
	}
	for _, uri := range st.subscriptions {
		if !slices.Contains(uris, uri) {
			in.prepare("resources/unsubscribe", `{"uri":`+wire.Quote(uri)+`}`)
		}
	}
	st.subscriptions = uris
	in.reconcileRoots()
	in.expireHolds()
}

// prepare sends a request that the next calls should come after.
func (in *instance) prepare(method, params string) {
	st := &in.standing
	st.unconfirmed++
	st.prepareBy = time.Now().Add(preparePatience)
	in.ask(method, params, func(m wire.Message) {
		if st.unconfirmed--; m.Failed() {
			in.log("the server refused " + method + ": " + m.Error.Raw)
		}
	})
}

func (s *server) setLevel(c *call, entry *cache.Entry) {
	switch level := slices.Index(logLevels, c.msg.Params.Get("level").String()); {
	case !capabilities(entry).Get("logging").Exists():
		c.finish(wire.Failure(c.id, methodNotFound))
	case level <= 0:
		c.fail(wire.CodeInvalidParams, "the level must be one of"+strings.Join(logLevels, " "))
	default:
		c.sess.level = level
		c.succeed("{}")
		c.binding.reconcile()
	}
}

// reconcile acts at once, since the next waiting call may depend on it.
func (b *binding) reconcile() {
	if in := b.instance(); in != nil {
		in.reconcile()
	}
}

func (sess *Session) wantsLog(m wire.Message) bool {
	level := slices.Index(logLevels, m.Params.Get("level").String())
	return level <= 0 || level >= sess.level
}

// subscribing notes a subscription as it is sent, as an update may come before the answer.
func (in *instance) subscribing(c *call) {
	uri := strings.Clone(c.msg.Params.Get("uri").String())
	if uri == "" || slices.Contains(c.sess.subscriptions, uri) {
		return
	}
	c.uri = uri
	c.sess.subscriptions = append(c.sess.subscriptions, uri)
	if !slices.Contains(in.standing.subscriptions, uri) {
		in.standing.subscriptions = append(in.standing.subscriptions, uri)
	}
	in.server.mustReconcile = true
}

func (in *instance) subscriptionRefused(c *call) {
	c.sess.subscriptions = without(c.sess.subscriptions, c.uri)
	in.standing.subscriptions = without(in.standing.subscriptions, c.uri)
	in.server.mustReconcile = true
}

// unsubscribe reaches the server only when the last subscriber leaves.
func (s *server) unsubscribe(c *call) {
	// It must not overtake a subscribe that is still waiting.
	if slices.ContainsFunc(c.sess.calls[:slices.Index(c.sess.calls, c)], func(earlier *call) bool {
		return earlier.method == "resources/subscribe" && earlier.instance == nil
	}) {
		return
	}
	c.sess.subscriptions = without(c.sess.subscriptions, c.msg.Params.Get("uri").String())
	c.succeed("{}")
	c.binding.reconcile()
}

// resourceUpdated reaches those who subscribed to the resource or to one that contains it.
func (in *instance) resourceUpdated(m wire.Message) {
	updated := m.Params.Get("uri").String()
	for b := range in.members {
		if slices.ContainsFunc(b.sess.subscriptions, func(uri string) bool {
			return updated == uri || strings.HasPrefix(updated, strings.TrimSuffix(uri, "/")+"/")
		}) {
			b.sess.tell(m.Text)
		}
	}
}

func without[T comparable](items []T, unwanted T) []T {
	return slices.DeleteFunc(items, func(item T) bool { return item == unwanted })
}
