package proxy

import (
	"cmp"
	"context"
	"errors"
	"time"

	"mcpnap/proxy/cache"
	"mcpnap/proxy/wire"
)

// abandonAfter is how long a start may go on with nobody waiting. It is long
// because a first install often outlasts the client that caused it.
const abandonAfter = 10 * time.Minute

type phase int

const (
	starting phase = iota // until its handshake has been read
	ready
	stopping
)

// An instance is one process tree of a server, from the decision to start it
// until it is gone.
type instance struct {
	server    *server
	key       instanceKey
	recipe    *Recipe
	place     *placement
	greeting  Greeting   // what it was offered
	handshake *handshake // what its start records
	owner     *Session   // if it is isolated
	born      time.Time
	wokenBy   string
	cancel    context.CancelFunc // begins the stop
	done      <-chan struct{}    // closed by cancel
	gone      chan struct{}      // closed when no process is left

	phase   phase
	probing bool // its era is not known yet
	process Process
	stdin   *wire.Outbox
	entry   *cache.Entry    // as read at its start
	changed map[string]bool // lists that it has changed since, by capability
	junk    bool            // it has printed something that is not JSON-RPC

	lastID    int64
	calls     map[int64]*call              // cancelled ones linger
	asks      map[int64]func(wire.Message) // our own requests
	working   int                          // real calls that are not cancelled
	questions int                          // its requests that a client has

	wanted     bool // by a call or the user, and not just for its handshake
	earned     bool // it has done more than say "method not found"
	awaited    bool // by a waiting call, as of the last settle
	wasAwaited bool
	outdated   bool // the settings now ask for another process
	idleSince  time.Time

	standing standing
	holds    holds
	wake     wake
}

// wakeFor returns the instance that serves c if it is ready. Otherwise c waits
// for one, or fails because the last start did.
func (s *server) wakeFor(c *call) *instance {
	in, failed := s.wake(c.binding, c.method)
	if failed != nil {
		c.finish(wire.Failure(c.id, failed.object))
		return nil
	}
	if in.phase == starting || in.standing.unconfirmed > 0 && !s.due(in.standing.prepareBy) {
		c.await(in)
		return nil
	}
	return in
}

// wake returns the instance that serves b, starting one if there is none.
func (s *server) wake(b *binding, cause string) (*instance, *failure) {
	if in := b.instance(); in != nil {
		return in, nil
	}
	if f := s.failures[failureKey(b.key)]; f != nil && time.Now().Before(f.retryAt) {
		return nil, f
	}
	ctx, cancel := context.WithCancel(context.Background())
	in := &instance{
		server: s, key: b.key, recipe: b.sess.recipe, place: b.place, greeting: b.offered(),
		handshake: s.handshakeAt(b.cacheKey()), born: time.Now(), wokenBy: cause,
		cancel: cancel, done: ctx.Done(), gone: make(chan struct{}),
		changed: map[string]bool{}, calls: map[int64]*call{}, asks: map[int64]func(wire.Message){},
		standing: standing{roots: b.sess.roots.list}, wake: wake{pending: true, expected: s.record.LastWake},
	}
	if b.place.mode == Isolated {
		in.owner = b.sess
	}
	rec := newRecorder(in, b)
	in.probing = rec.fallback != nil

	// A tree that is stopping may still hold a lock or a port.
	var predecessors []*instance
	for _, other := range s.instances {
		if other.phase == stopping {
			predecessors = append(predecessors, other)
		}
	}
	s.instances = append(s.instances, in)
	s.current[in.key] = in
	command := in.place.command
	command.DropLauncher, command.ResolveAfter = s.settings.DropLauncher && !s.needsLauncher, s.refreshed
	s.inBackground(func() { in.run(ctx, command, predecessors, rec) })
	in.announceIfSlow()
	return in, nil
}

// run owns the process: it starts it, and ends it when ctx does.
func (in *instance) run(ctx context.Context, command Command, predecessors []*instance, rec *recorder) {
	s := in.server
	defer close(in.gone)
	defer s.do(func() { s.instances = without(s.instances, in) })
	for _, other := range predecessors {
		<-other.gone
	}
	if ctx.Err() != nil {
		return
	}
	process, err := s.engine.options.Start(ctx, command)
	if err != nil {
		s.do(func() { in.failStart(command.Secrets.Hide(err.Error()), "", "") })
		return
	}
	defer process.Stop()
	s.do(func() {
		in.process, in.stdin = process, wire.NewOutbox(process.Stdin())
		s.inBackground(func() { in.read(process) })
		s.inBackground(rec.start)
	})
	<-ctx.Done()
}

// read relays what the process prints, until it ends.
func (in *instance) read(process Process) {
	s, r := in.server, wire.NewReader(process.Stdout())
	for {
		line, err := r.Line()
		if long, ok := errors.AsType[*wire.TooLongError](err); ok {
			process.Log("mcpnap: dropped a line: " + err.Error())
			s.do(func() { in.receiveOversized(long) })
			continue
		} else if err != nil {
			break
		}
		batch, ok := wire.Batch(line)
		if !ok || len(batch) == 0 {
			batch = []string{line}
		}
		for _, line := range batch {
			if m, err := wire.Parse(line); err == nil {
				s.do(func() { in.receive(m) })
			} else {
				process.Log(line)
				s.view(func() { in.junk = true })
			}
		}
	}
	status, output := process.Exit()
	s.do(func() { in.exited(status, output) })
}

func (in *instance) exited(status, output string) {
	switch {
	case in.phase == ready:
		in.stop(describe(in.server.record.Name+" ended before it answered: "+status, output))
	case in.phase == starting && in.probing && !in.handshake.probeKills:
		in.makeWay(status, output)
		in.handshake.probeKills = true // the next process is not probed
	case in.phase == starting && in.process.LauncherDropped():
		in.makeWay(status, output)
		in.server.needsLauncher = true
	default:
		in.failStart(status, output, "")
	}
}

// makeWay ends a start that may have died of our own doing. A waiting call
// tries again at once. If all have given up, the user is told of this failure.
func (in *instance) makeWay(status, output string) {
	if in.wasAwaited && !in.awaited {
		in.failStart(status, output, "")
	}
	in.stop("")
}

// write sends the process a line, unless it has long stopped reading them.
func (in *instance) write(line string) {
	stdin := in.stdin
	in.server.later(func() {
		if !stdin.Send(line) {
			in.server.do(func() { in.stop(in.server.record.Name + " stopped reading its input, so it was ended") })
		}
	})
}

func (in *instance) log(line string) {
	process := in.process
	in.server.later(func() { process.Log("mcpnap: " + line) })
}

// settle stops the instance if it is no longer of use.
func (in *instance) settle() {
	if in.phase == stopping {
		return
	}
	in.settleWake()
	s := in.server
	retired := in.outdated || in.owner != nil && in.owner.closed
	inUse := in.awaited || in.working > 0 || in.questions > 0

	if in.phase == starting {
		recording := in.handshake.entry == nil || !in.wanted
		if !inUse && (retired && !recording || s.due(in.born.Add(abandonAfter))) {
			in.stop("")
		}
		return
	}
	switch {
	case !inUse && (retired || !in.wanted):
		in.stop("")
	case inUse || in.heldBy() != "":
		in.idleSince = time.Time{}
	default:
		if in.idleSince.IsZero() {
			in.idleSince = time.Now()
		}
		if timeout := in.idleTimeout(); timeout != Never && s.due(in.idleSince.Add(timeout)) {
			in.stop("")
		}
	}
}

func (in *instance) idleTimeout() time.Duration {
	return in.server.settings.IdleTimeoutFor(in.server.record.Name, in.recipe.facts.HoldsState)
}

// heldBy names what keeps an instance without calls from counting down.
func (in *instance) heldBy() string {
	switch {
	case in.server.own.KeepRunning:
		return "keep running"
	case in.standing.heldBy != "":
		return in.standing.heldBy
	}
	return in.holds.heldBy()
}

// stop ends the instance. Its real calls fail with why; its lists and listens
// go back to being ours.
func (in *instance) stop(why string) {
	if in.phase == stopping {
		return
	}
	s := in.server
	if in.phase == ready {
		in.revertLists()
		in.noteFootprint()
	}
	in.phase = stopping
	delete(s.current, in.key)
	s.later(in.cancel) // after the lines that are still to be written

	for _, c := range in.calls {
		switch {
		case c.done:
		case c.acknowledged:
			c.instance = nil
		case c.kind == listCall && why == "":
			c.instance = nil
			s.enqueue(c)
			s.mustReconcile = true // and so settle again
		default:
			c.fail(wire.CodeInternal, cmp.Or(why, s.record.Name+" was stopped"))
		}
	}
	clear(in.calls)
	in.withdrawQuestions()
}

// stopAll stops every instance, and fails the calls that wait for one.
func (s *server) stopAll(why string) {
	for _, in := range s.instances {
		in.kill(why)
	}
}

func (in *instance) kill(why string) {
	for _, c := range in.server.waiting {
		if c.awaits == in && (c.isRealRequest() || in.server.unavailable() == "") {
			c.fail(wire.CodeInternal, why)
		}
	}
	in.stop(why)
}
