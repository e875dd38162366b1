package proxy

import (
	"fmt"
	"strconv"
	"time"

	"mcpnap/proxy/wire"
)

const (
	noteInterval = 10 * time.Second
	// noteStep keeps our values below any that a server will send after them.
	noteStep = 1e-6
)

// progress is the state of the notes that keep a client from giving up on a
// call while its server starts.
type progress struct {
	notes     int
	next      time.Time
	takenOver bool // the server has sent its own
}

// noteProgress sends a note if one is due.
func (c *call) noteProgress() {
	in, p := c.instance, &c.progress
	if in == nil {
		in = c.awaits
	}
	if c.token == "" || c.kind != realCall || p.takenOver || in == nil || !in.warmingAt(c.arrived) {
		return
	}
	if p.next.IsZero() {
		p.next = c.arrived.Add(noteInterval)
	}
	if !in.server.due(p.next) {
		return
	}
	p.notes++
	p.next = time.Now().Add(noteInterval)
	in.server.alarmAt(p.next)
	message := in.server.record.Name + " is starting"
	if expected := in.wake.expected.Round(time.Second); expected > 0 {
		message += fmt.Sprintf("; last time it took %v", expected)
	}
	c.tell(wire.Notification("notifications/progress", `{"progressToken":`+c.token+
		`,"progress":`+strconv.FormatFloat(float64(p.notes)*noteStep, 'f', 6, 64)+`,"message":`+wire.Quote(message)+`}`))
}

// receiveProgress passes a server's progress to the owner of the call, or of
// the task that the call became.
func (in *instance) receiveProgress(m wire.Message) {
	token := m.Params.Get("progressToken")
	id := upstreamID(token)
	if c := in.calls[id]; c != nil && !c.done && c.token != "" {
		c.progress.takenOver = true
		// Progress must increase, and a server's first value is often 0.
		if ours := float64(c.progress.notes) * noteStep; ours == 0 || m.Params.Get("progress").Float() > ours {
			c.tell(m.With(token, c.token))
		}
		return
	}
	for _, t := range in.holds.tasks {
		if c := t.call; c.upstream == id && c.token != "" && !t.finished {
			c.sess.tellAbout(in, m.With(token, c.token))
		}
	}
}
