//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcpnap/proxy"
	"mcpnap/proxy/proxytest"
	"mcpnap/proxy/wire"
)

// A load is sessions that call their servers without rest. Each call has a text
// of its own, which the server echoes and writes to its journal.
type load struct {
	*world
	stop      func()
	rounds    sync.RWMutex // read-locked by each session while it awaits answers
	doomed    sync.Map     // by pid, whether a fault has killed it
	answers   atomic.Int64
	successes []atomic.Int64 // by session
	succeeded sync.Map       // texts
}

func startLoad(w *world, sessions int) *load {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	l := &load{world: w, successes: make([]atomic.Int64, sessions), stop: func() { cancel(); running.Wait() }}
	names := slices.Sorted(maps.Keys(soakServers))
	for i := range sessions {
		name, folder := names[i%len(names)], w.in(fmt.Sprint("project", i%3))
		running.Go(func() {
			random := rand.New(rand.NewPCG(*soakSeed, uint64(i)))
			for life := 0; ctx.Err() == nil && !w.Failed(); life++ {
				c := loadClient{load: l, number: i, random: random, prefix: fmt.Sprintf("%d.%d.", i, life)}
				if err := c.live(ctx, folder, bridged(w.testServer("soak", soakServers[name]...), name)); err != nil {
					w.Errorf("session %d of %s: %v", i, name, err)
				}
			}
		})
	}
	return l
}

func (l *load) pause() (resume func()) {
	l.rounds.Lock()
	return l.rounds.Unlock
}

func (l *load) awaitAnswers(n int) {
	goal := l.answers.Load() + int64(n)
	l.await("more answers", func() bool { return l.answers.Load() >= goal || l.Failed() })
	if l.Failed() {
		l.FailNow()
	}
}

func (l *load) awaitEverySession() {
	before := make([]int64, len(l.successes))
	for i := range before {
		before[i] = l.successes[i].Load()
	}
	for i := range before {
		l.await(fmt.Sprint("a call of session ", i, " to succeed"), func() bool { return l.successes[i].Load() > before[i] })
	}
}

func (l *load) checkAgainstJournal() {
	runs := map[string]int{}
	for line := range strings.Lines(l.readIfAny("soak.journal")) {
		if _, text, ok := strings.Cut(strings.TrimSpace(line), " tools/call "); ok {
			if runs[text]++; runs[text] > 1 {
				l.Errorf("call %s ran twice", text)
			}
		}
	}
	for text := range l.succeeded.Range {
		if runs[text.(string)] == 0 {
			l.Errorf("call %s succeeded and never ran", text)
		}
	}
	l.Logf("%d requests were answered, and %d calls ran", l.answers.Load(), len(runs))
}

// A loadClient lasts as long as one bridge.
type loadClient struct {
	*load
	number      int
	random      *rand.Rand
	prefix      string
	lastID      int
	initialized bool
}

func (c *loadClient) live(ctx context.Context, folder *terminal, argv []string) error {
	cmd := folder.command(argv...)
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	defer func() { _, _ = stdin.Close(), cmd.Wait() }()
	for lines := wire.NewReader(stdout); ctx.Err() == nil; time.Sleep(time.Duration(c.random.IntN(200)) * time.Millisecond) {
		c.rounds.RLock()
		_ = stdout.(*os.File).SetReadDeadline(time.Now().Add(patience))
		err := c.round(func(line string) { _ = wire.WriteLine(stdin, line) }, lines) // a failed write shows as a failed read
		c.rounds.RUnlock()
		if doomed, _ := c.doomed.Load(cmd.Process.Pid); errors.Is(err, errBridgeEnded) && doomed == true {
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

var errBridgeEnded = errors.New("the bridge has ended")

// round sends a few requests at once, and reads until each has its answer.
func (c *loadClient) round(send func(string), lines *wire.Reader) error {
	open := map[string]string{} // texts by id
	for n := 1 + c.random.IntN(3); len(open) < n && (c.initialized || len(open) == 0); {
		c.lastID++
		id := strconv.Itoa(c.lastID)
		open[id] = c.prefix + id
		method, params := proxy.Greeting{Version: proxytest.LegacyVersion, Capabilities: "{}"}.Hello()
		if c.initialized {
			s := script{Text: open[id], Progress: c.random.IntN(2), Sleep: time.Duration(c.random.IntN(100)) * time.Millisecond}
			method, params = "tools/call", wire.ValueOf(s.Params()).Set("_meta", `{"progressToken":`+id+`}`)
		}
		send(wire.Request(id, method, params))
	}
	for len(open) > 0 {
		line, err := lines.Line()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return fmt.Errorf("no answer came to %v", open)
		} else if err != nil || lines.Unfinished() {
			return errBridgeEnded
		}
		if m, err := wire.Parse(line); err != nil || !c.accept(m, open) {
			return fmt.Errorf("got %s while waiting for %v", line, open)
		}
	}
	return nil
}

// accept reports whether m is this client's.
func (c *loadClient) accept(m wire.Message, open map[string]string) bool {
	if m.Method == "notifications/progress" {
		text, note := open[m.Params.Get("progressToken").Raw], m.Params.Get("message").String()
		return text != "" && (note == text || strings.Contains(note, "is starting"))
	} else if !m.IsResponse() {
		return strings.HasSuffix(m.Method, "/list_changed")
	}
	text, isOpen := open[m.ID.Raw]
	delete(open, m.ID.Raw)
	c.answers.Add(1)
	switch {
	case m.Failed():
		return isOpen && !strings.Contains(m.Error.Raw, "before initialize") // else the session was lost
	case !c.initialized:
		c.initialized = true
		return isOpen
	}
	c.successes[c.number].Add(1)
	c.succeeded.Store(text, true)
	return isOpen && strings.Contains(m.Result.Raw, `"text":`+wire.Quote(text))
}
