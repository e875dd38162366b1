// Package notify turns the engine's events into desktop notifications.
//
// Events that come close together become one sentence, and after a burst they
// are gathered for longer. A notification daemon may freeze, so nothing
// here makes its caller wait. No text of a server's is ever shown, only names.
package notify

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"mcpnap/app/control"
	"mcpnap/proxy"
)

const (
	gathering = 300 * time.Millisecond
	// After a burst of notifications, they come at this pace.
	burst = 6
	pace  = 30 * time.Second
	// failureSilence follows a server's failure. One that fails at every other
	// start stays marked in the menu.
	failureSilence = 10 * time.Minute
	maxRecent      = 20
)

// A Notifier gathers events and shows them.
type Notifier struct {
	arrived chan struct{}
	toShow  chan string

	mu      sync.Mutex
	enabled bool
	pending []proxy.Event // the latest of each server
	failed  map[string]time.Time
	recent  []control.Notice
}

// New returns a Notifier that passes its sentences to show until ctx ends.
func New(ctx context.Context, show func(text string) error) *Notifier {
	n := &Notifier{arrived: make(chan struct{}, 1), toShow: make(chan string, 3), failed: map[string]time.Time{}}
	go n.gather(ctx)
	go n.deliver(ctx, show)
	return n
}

// Enable turns notifications on or off.
func (n *Notifier) Enable(on bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.enabled = on
}

// Event is the engine's Options.OnEvent.
func (n *Notifier) Event(e proxy.Event) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if e.Kind == proxy.Failed {
		if time.Since(n.failed[e.Server]) < failureSilence {
			return
		}
		n.failed[e.Server] = time.Now()
	}
	if i := slices.IndexFunc(n.pending, func(old proxy.Event) bool { return old.Server == e.Server }); i >= 0 {
		unannounced := n.pending[i].Kind == proxy.Slow && e.Kind == proxy.Ready
		if n.pending = slices.Delete(n.pending, i, i+1); unannounced {
			return
		}
	}
	n.pending = append(n.pending, e)
	select {
	case n.arrived <- struct{}{}:
	default:
	}
}

// Say shows a sentence of the app's own.
func (n *Notifier) Say(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.enabled {
		return
	}
	n.recent = append(n.recent[max(0, len(n.recent)+1-maxRecent):], control.Notice{Time: time.Now(), Text: text})
	select {
	case n.toShow <- text:
	default: // the daemon is stuck, and old news would be a storm when it wakes
	}
}

// Recent returns the latest sentences, oldest first, whether or not a desktop showed them.
func (n *Notifier) Recent() []control.Notice {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.recent)
}

func (n *Notifier) gather(ctx context.Context) {
	for paidOff := time.Now(); ; paidOff = paidOff.Add(pace) {
		select {
		case <-n.arrived:
		case <-ctx.Done():
			return
		}
		paidOff = time.Now().Add(max(0, time.Until(paidOff)))
		select {
		case <-time.After(max(gathering, time.Until(paidOff)-(burst-1)*pace)):
		case <-ctx.Done():
			return
		}
		n.mu.Lock()
		events := n.pending
		n.pending = nil
		n.mu.Unlock()
		for _, text := range sentences(events) {
			n.Say(text)
		}
	}
}

func (n *Notifier) deliver(ctx context.Context, show func(string) error) {
	for {
		select {
		case text := <-n.toShow:
			if err := show(text); err != nil {
				slog.Info("cannot show a notification", "text", text, "cause", err)
			}
		case <-ctx.Done():
			return
		}
	}
}
