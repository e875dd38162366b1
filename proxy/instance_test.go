package proxy_test

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"mcpnap/proxy"
	"mcpnap/proxy/wire"
)

func TestTheStatesOfAWake(t *testing.T) {
	inRig(t, func(r *rig) {
		c := r.attach(r.launch("", "-index=85s"))
		r.want("state", r.status().State, proxy.Fresh)
		c.Initialize()
		r.want("state", r.status().State, proxy.Cached)
		id := c.Start(script{})
		time.Sleep(time.Minute)
		r.want("state", r.status().State, proxy.Spawning)
		r.want("woken by", r.status().Instances[0].WokenBy, "tools/call")
		c.Report(id)
		id = c.Start(script{Sleep: time.Second})
		r.want("state", r.status().State, proxy.Active)
		c.Report(id)

		time.Sleep(40 * time.Minute)
		c.Call("ping", "")
		c.Tools()
		c.Tools()
		r.want("state", r.status().State, proxy.Idle)
		r.want("seconds left", *r.status().Instances[0].StopsInSeconds, 20*60)
		time.Sleep(20 * time.Minute)
		r.want("state", r.status().State, proxy.Cached)
		r.want("running", r.running(), 0)
	})
}

func TestNoStopInTheMiddleOfACall(t *testing.T) {
	inRig(t, func(r *rig) {
		r.set(proxy.ServerSettings{IdleTimeout: time.Second})
		c := r.connect(r.launch(""))
		r.stopTime = 4 * time.Second
		first := c.Run(script{Sleep: 3 * time.Second}).PID

		id := c.Start(script{Ask: "elicitation/create"})
		question := c.Next("elicitation/create")
		time.Sleep(8 * time.Hour)
		c.Send(wire.Result(question.ID.Raw, `{"action":"accept"}`))
		r.want("process after a long question", c.Report(id).PID, first)

		time.Sleep(2 * time.Second) // into the stop
		r.want("process for a call during the stop", c.Run(script{}).PID, first+1)
		old, fresh := r.started()[first-1], r.started()[first]
		r.want("when it started", fresh.born, old.endedAt())
	})
}

func TestCallsDuringAStartWaitInOrder(t *testing.T) {
	inRig(t, func(r *rig) {
		l := r.launch(proxy.Shared, "-start-delay=5s")
		var clients []*client
		var ids, texts []string
		for range 20 {
			clients = append(clients, r.connect(l))
		}
		for i, c := range clients {
			texts = append(texts, strconv.Itoa(i))
			ids = append(ids, c.Start(script{Text: texts[i]}))
		}
		for i, c := range clients {
			r.want("answer", c.Report(ids[i]).Text, texts[i])
		}
		r.want("starts", r.starts(), 2)
		r.want("order", r.texts(), texts)
	})
}

func TestAFailingServerIsRetriedWithBackoff(t *testing.T) {
	inRig(t, func(r *rig) {
		l := r.launch("", "-fail-if", r.path("broken"))
		c := r.connect(l)
		r.write("broken", "the database is locked")
		for range 200 {
			c.Failure(c.Start(script{}), "exit status 1", "the database is locked")
			time.Sleep(100 * time.Millisecond)
		}
		r.want("starts in 20 s, after the one for the cache", r.starts(), 1+5)
		r.want("state", r.status().State, proxy.Broken)
		r.want("output", r.status().ErrorOutput, "the database is locked")
		r.want("events", r.events, []proxy.Event{{Kind: proxy.Failed, Server: "demo"}})
		r.want("tools of a new session", r.connect(l).Tools(), []string{"echo"})

		r.must(os.Remove(r.path("broken")))
		time.Sleep(time.Minute)
		c.Run(script{})
		r.want("state", r.status().State, proxy.Idle)
	})
}

func TestAStartThatFailsAfterItsClientLeftIsShown(t *testing.T) {
	inRig(t, func(r *rig) {
		c := r.attach(r.launch("", "-start-delay", "1s", "-discover", "exit"))
		id := c.Modern().Begin("server/discover", "{}")
		r.status()
		c.Send(wire.Cancellation(id))
		time.Sleep(time.Minute)
		r.want("state", r.status().State, proxy.Broken)
	})
}

func TestAMissingCommandIsNamed(t *testing.T) {
	inRig(t, func(r *rig) {
		l := r.launch("")
		l.Argv = []string{"missing"}
		c := r.attach(l)
		c.Failure(c.Begin("initialize", `{"protocolVersion":"2025-11-25"}`), "demo failed to start", `"missing" was not found`)
	})
}

func TestACancelledCallDoesNotAbortTheStart(t *testing.T) {
	inRig(t, func(r *rig) {
		c := r.connect(r.launch("", "-start-delay=8s"))
		id := c.Start(script{Text: "cancelled"})
		time.Sleep(time.Second)
		c.Send(wire.Cancellation(id))
		time.Sleep(time.Second)
		c.Run(script{Text: "retry"})
		r.want("starts", r.starts(), 2)
		r.want("calls that ran", r.texts(), []string{"retry"})
		r.wantQuiet(c)
	})
}

func TestACrashFailsOneCallAndTheSessionIsRestored(t *testing.T) {
	inRig(t, func(r *rig) {
		c := r.connect(r.launch(""))
		c.Call("logging/setLevel", `{"level":"warning"}`)
		c.Call("resources/subscribe", `{"uri":"file:///a"}`)
		c.Failure(c.Start(script{Text: "fatal", Exit: 3}), "exit status 3", "crashing as asked")
		report := c.Run(script{Text: "next"})
		r.want("level", report.Level, "warning")
		r.want("subscriptions", report.Subscriptions, []string{"file:///a"})
		r.want("calls that ran", r.texts(), []string{"fatal", "next"})
		r.wantQuiet(c)
	})
}

func TestJunkOnStdoutGoesToTheLog(t *testing.T) {
	inRig(t, func(r *rig) {
		c := r.connect(r.launch("", "-banner"))
		c.Run(script{Send: []string{"[1, 2", `{"jsonrpc":"2.0"}`}})
		_, log := r.started()[1].Exit()
		r.want("log", strings.Split(log, "\n"), []string{"Welcome to the test server", "{not json", "[1, 2", `{"jsonrpc":"2.0"}`})
		r.wantQuiet(c)
	})
}

func TestAnOversizedResultFailsAlone(t *testing.T) {
	inRig(t, func(r *rig) {
		c := r.connect(r.launch(""))
		pid := c.Run(script{}).PID
		c.Failure(c.Start(script{Pad: wire.MaxMessage}), "64 MiB")
		r.want("process", c.Run(script{}).PID, pid)
	})
}

func TestASlowFirstCallIsAnnouncedAndKeptAlive(t *testing.T) {
	inRig(t, func(r *rig) {
		c := r.connect(r.launch("", "-index=85s"))
		id := c.Start(script{})
		c.Report(id)
		last := 0.0
		for range 8 {
			note := c.Next("notifications/progress").Params
			if note.Get("progressToken").Raw != id || note.Get("progress").Float() <= last {
				r.Fatalf("note %s does not follow %v", note.Raw, last)
			}
			last = note.Get("progress").Float()
		}
		c.Run(script{Sleep: time.Minute}) // one announcement per start

		r.killed(r.engine.Kill(r.status().ID, 0))
		r.must(r.engine.Start(r.status().ID))
		time.Sleep(time.Minute)
		c.Run(script{})
		r.status()
		r.want("events", r.events, []proxy.Event{
			{Kind: proxy.Slow, Server: "demo"},
			{Kind: proxy.Ready, Server: "demo", Took: 85 * time.Second},
			{Kind: proxy.Slow, Server: "demo", Took: 85 * time.Second},
			{Kind: proxy.Ready, Server: "demo", Took: 85 * time.Second},
		})
	})
}

func TestQuickStartsAndLateSlowCallsAreNotAnnounced(t *testing.T) {
	inRig(t, func(r *rig) {
		c := r.connect(r.launch("", "-index=4s"))
		c.Run(script{})
		time.Sleep(6 * time.Minute)
		c.Run(script{Sleep: time.Minute})
		r.wantQuiet(c)
		r.want("events", len(r.events), 0)
	})
}
