package proxy_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpnap/proxy"
	"mcpnap/proxy/wire"
)

// A player is a session that remembers what it may be sent.
type player struct {
	*client
	name       string // in the text of all its calls
	open       map[string]string
	cancelled  map[string]bool
	subscribed map[string]bool // ever
}

// TestInterleavings checks, for random histories, that every uncancelled request
// gets one answer, that no call runs twice, and that no session sees another's.
func TestInterleavings(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			inRig(t, func(r *rig) { playHistory(r, rand.New(rand.NewPCG(seed, 0))) })
		})
	}
}

func playHistory(r *rig, random *rand.Rand) {
	r.settings.IdleTimeout, r.stopTime = 3*time.Second, 300*time.Millisecond
	r.engine.Configure(r.settings)
	l := r.launch(proxy.Shared, "-modern", "-start-delay=200ms")
	joined := 0
	join := func() *player {
		joined++
		p := &player{name: fmt.Sprintf("<%d>", joined), open: map[string]string{}, cancelled: map[string]bool{}, subscribed: map[string]bool{}}
		if joined%3 == 0 {
			p.client = r.attach(l)
			p.Modern()
		} else {
			p.client = r.connect(l)
		}
		return p
	}
	players := []*player{join(), join(), join(), join(), join(), join()}

	for step := range 200 {
		i, uri := random.IntN(len(players)), fmt.Sprint("file:///", random.IntN(3))
		p, text := players[i], fmt.Sprint(players[i].name, step)
		switch roll := random.IntN(100); {
		case roll < 45:
			s := script{Text: text, Progress: random.IntN(3), Sleep: time.Duration(random.IntN(3)) * 400 * time.Millisecond, Update: uri}
			if random.IntN(4) == 0 {
				s.Ask = "elicitation/create"
				s.Send = []string{wire.Notification("notifications/message", `{"level":"info","data":"`+text+`"}`)}
			}
			if random.IntN(30) == 0 {
				s.Exit = 1
			}
			p.open[p.Start(s)] = text
		case roll < 53:
			id := p.Start(script{Text: text, Progress: 1, Sleep: time.Second})
			time.Sleep(time.Duration(random.IntN(2)) * 500 * time.Millisecond)
			p.Send(wire.Cancellation(id))
			p.cancelled[id] = true
		case roll < 60:
			p.open[p.Begin("resources/subscribe", `{"uri":"`+uri+`"}`)], p.subscribed[uri] = "", true
		case roll < 67:
			p.open[p.Begin("resources/unsubscribe", `{"uri":"`+uri+`"}`)] = ""
		case roll < 72:
			p.open[p.Begin("tools/list", "")] = ""
		case roll < 76:
			p.close()
			players[i] = join()
		case roll < 79:
			r.killed(r.engine.Kill(l.ID(), 0))
		case roll < 82:
			r.set(proxy.ServerSettings{Mode: []proxy.Mode{"", proxy.Isolated, proxy.Project}[random.IntN(3)], Disabled: random.IntN(8) == 0})
		default:
			time.Sleep(time.Duration(random.IntN(5000)) * time.Millisecond)
		}
		r.status()
		for _, p := range players {
			p.check(r)
		}
	}

	for range 10 {
		time.Sleep(time.Minute)
		for _, p := range players {
			p.check(r)
		}
	}
	for _, p := range players {
		r.want("unanswered requests of "+p.name, p.open, map[string]string{})
		p.close()
	}
	texts := slices.Sorted(slices.Values(r.texts()))
	r.want("calls that ran, without repeats", slices.Compact(slices.Clone(texts)), texts)
	time.Sleep(time.Minute)
	r.want("running at the end", r.running(), 0)
}

func (p *player) check(r *rig) {
	for _, line := range p.Unread() {
		m, _ := wire.Parse(line)
		shown := strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(line)
		if strings.Count(shown, "<") != strings.Count(shown, p.name) && !m.Result.Get("tools").Exists() && !m.Failed() {
			r.Fatalf("%s was sent another's text: %s", p.name, line)
		}
		switch m.Method {
		case "":
			text, isOpen := p.open[m.ID.Raw]
			if !isOpen && !p.cancelled[m.ID.Raw] || !m.Failed() && !strings.Contains(shown, text) {
				r.Fatalf("%s did not await this answer: %s", p.name, line)
			}
			delete(p.open, m.ID.Raw)
			delete(p.cancelled, m.ID.Raw)
		case "notifications/progress":
			if token := m.Params.Get("progressToken").Raw; p.open[token] == "" && !p.cancelled[token] {
				r.Fatalf("%s was sent progress for no open call: %s", p.name, line)
			}
		case "notifications/resources/updated":
			r.want("subscribed to what was updated", p.subscribed[m.Params.Get("uri").String()], true)
		case "elicitation/create":
			p.Send(wire.Result(m.ID.Raw, `{"by":"`+p.name+`"}`))
		}
	}
}
