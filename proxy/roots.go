package proxy

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpnap/proxy/wire"
)

// rootsPatience is how long a call waits for its client to name its roots.
const rootsPatience = 2 * time.Second

// roots is what a legacy session works on. We ask the client and answer the
// server ourselves, because the roots decide which instance a call goes to.
type roots struct {
	list     string // a JSON array; the session's folder until the client says
	asked    time.Time
	answered bool
}

// FolderAsRoots returns a JSON list of roots that names only dir.
func FolderAsRoots(dir string) string {
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(dir), "/")}
	return `[{"uri":` + wire.Quote(uri.String()) + `}]`
}

// rootSet returns the same text for lists that name the same folders.
func rootSet(list string) string {
	var uris []string
	for _, root := range wire.ValueOf(list).Items() {
		uri := root.Get("uri").String()
		if decoded, err := url.PathUnescape(uri); err == nil {
			uri = decoded
		}
		uris = append(uris, strings.TrimSuffix(uri, "/"))
	}
	slices.Sort(uris)
	return strings.Join(slices.Compact(uris), "\x00")
}

// rootsKnown reports whether c can go ahead, and asks for the roots if not.
func (sess *Session) rootsKnown(c *call) bool {
	b, r := c.binding, &sess.roots
	if r.answered || b.place.mode == Shared || b.greeting.Modern || !b.greeting.hasRoots() {
		return true
	}
	if r.asked.IsZero() {
		c.tell(sess.askRoots())
	}
	return sess.server.due(r.asked.Add(rootsPatience))
}

func (sess *Session) askRoots() string {
	for _, q := range sess.questions {
		if q.from == nil {
			q.close() // its answer would be out of date
		}
	}
	sess.roots.asked, sess.roots.answered = time.Now(), false
	return wire.Request(sess.newQuestion(nil).id, "roots/list", "")
}

// rootsChanged asks again: at once if an instance should hear of it, else
// before the next call.
func (sess *Session) rootsChanged() {
	sess.roots.asked, sess.roots.answered = time.Time{}, false
	if b := sess.legacy; b != nil && b.place.mode == Isolated && b.instance() != nil {
		sess.tell(sess.askRoots())
	}
}

func (sess *Session) receiveRoots(m wire.Message) {
	sess.roots.answered = true
	if list := m.Result.Get("roots"); list.Exists() {
		sess.roots.list = strings.Clone(list.Raw)
		sess.rebind()
		sess.server.mustReconcile = true
	}
}

// tellRoots returns the roots that the instance is to see.
func (in *instance) tellRoots() string {
	if !in.greeting.hasRoots() {
		return "[]"
	}
	if in.owner != nil {
		in.standing.roots = in.owner.roots.list
	}
	in.standing.toldRoots = in.standing.roots
	return in.standing.roots
}

// reconcileRoots lets an isolated instance follow its session's roots.
func (in *instance) reconcileRoots() {
	st := &in.standing
	if in.owner != nil && st.toldRoots != "" && rootSet(st.toldRoots) != rootSet(in.owner.roots.list) {
		st.toldRoots = ""
		in.write(wire.Notification("notifications/roots/list_changed", ""))
	}
}
