package proxy

import (
	"slices"
	"time"
)

// warmingPeriod is how long after its start a slow call is put down to the
// start. An indexer answers initialize at once, and builds its index inside
// the first call that needs it.
const warmingPeriod = 5 * time.Minute

// An EventKind says what an Event reports.
type EventKind int

// Each start gives at most one Slow, and a Ready only after it. A run of
// failed starts gives one Failed.
const (
	Slow EventKind = iota
	Ready
	Failed
)

// An Event is something about a start that the user may want to hear.
type Event struct {
	Kind   EventKind
	Server string
	// Took is, for Slow, how long the last wake took, if there was one.
	// For Ready it is how long this one did.
	Took time.Duration
}

func (s *server) emit(e Event) {
	e.Server = s.record.Name
	s.later(func() { s.engine.options.OnEvent(e) })
}

// wake follows an instance from its start until it is of use.
type wake struct {
	pending  bool          // the state is "spawning"
	waker    *call         // whose answer ends that
	slowCall *call         // a later call that was announced as part of the start
	expected time.Duration // from the last wake
	took     time.Duration

	announced, concluded bool
}

func (in *instance) warmingAt(t time.Time) bool {
	return in.wake.pending || t.Sub(in.born) < warmingPeriod
}

// isRealRequest tells a call that needs the server from one that needs only its handshake.
func (c *call) isRealRequest() bool {
	return c.kind == realCall && !slices.Contains([]string{"initialize", "server/discover", "logging/setLevel"}, c.method)
}

// await notes that c waits for in.
func (c *call) await(in *instance) {
	c.awaits, in.awaited, in.wasAwaited = in, true, true
	if !c.isRealRequest() || c.binding.key != in.key {
		return
	}
	in.wanted = true
	if w := &in.wake; w.pending && (w.waker == nil || w.waker.done) {
		w.waker, in.wokenBy = c, c.method
	}
	c.noteProgress()
}

// watchCall sets the alarm for a call that may turn out to be part of the start.
func (in *instance) watchCall(c *call) {
	if s := in.server; !in.wake.announced && s.settings.NotifyAfter != Never && in.warmingAt(c.arrived) {
		s.alarmAt(c.arrived.Add(s.settings.NotifyAfter))
	}
}

func (in *instance) announceIfSlow() {
	s, w := in.server, &in.wake
	if w.announced || s.settings.NotifyAfter == Never {
		return
	}
	if w.pending {
		w.announced = s.due(in.born.Add(s.settings.NotifyAfter))
	} else {
		for _, c := range in.calls {
			if c.kind == realCall && !c.done && in.warmingAt(c.arrived) && s.due(c.arrived.Add(s.settings.NotifyAfter)) {
				w.announced, w.slowCall = true, c
			}
		}
	}
	if w.announced {
		s.emit(Event{Kind: Slow, Took: w.expected})
	}
}

// noteAnswered learns from an answer how long this server takes to wake.
func (in *instance) noteAnswered(c *call) {
	switch w := &in.wake; {
	case c == w.waker && w.pending && in.earned:
		in.server.record.LastWake = time.Since(in.born)
	case c == w.slowCall:
		w.took += time.Since(c.arrived)
		in.server.record.LastWake = w.took
		in.announceReady()
	}
}

func (in *instance) settleWake() {
	w := &in.wake
	if w.pending && in.phase == ready && (w.waker == nil || w.waker.done || w.waker.binding.key != in.key) {
		// If its client gave up, the server is still at work, and not ready.
		gaveUp := w.waker != nil && in.calls[w.waker.upstream] == w.waker
		w.pending, w.took = false, time.Since(in.born)
		if gaveUp && w.announced {
			w.slowCall, w.took = w.waker, w.waker.arrived.Sub(in.born)
		} else {
			in.announceReady()
		}
		w.waker = nil
	}
}

func (in *instance) announceReady() {
	if w := &in.wake; w.announced && !w.concluded {
		if w.concluded = true; w.pending {
			w.took = time.Since(in.born)
		}
		in.server.emit(Event{Kind: Ready, Took: w.took})
	}
}
