package proxy_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcpnap/proxy"
	"mcpnap/proxy/proxytest"
	"mcpnap/proxy/wire"
)

func TestRealClientsStartNothingUntilTheyCall(t *testing.T) {
	for _, transcript := range proxytest.Transcripts("stdio") {
		t.Run(transcript.Name, func(t *testing.T) {
			inRig(t, func(r *rig) {
				l := r.launch("")
				if transcript.Modern {
					l = r.launch("", "-modern")
				}
				r.attach(l).Replay(transcript, transcript.Handshake...)
				r.want("starts to fill the cache", r.starts(), 1)
				r.want("left running", r.running(), 0)

				r.attach(l).Replay(transcript, transcript.Handshake...)
				r.restart()
				c := r.attach(l)
				c.Replay(transcript, transcript.Handshake...)
				r.want("starts with a warm cache", r.starts(), 1)
				r.want("state", r.status().State, proxy.Cached)
				c.Replay(transcript, transcript.Call)
				r.want("starts after the call", r.starts(), 2)
			})
		})
	}
}

func TestManySessionsThatOnlyPingRunNothing(t *testing.T) {
	inRig(t, func(r *rig) {
		var clients []*client
		var hellos []string
		for range 200 {
			c := r.attach(r.launch("", "-start-delay=3s"))
			clients = append(clients, c)
			hellos = append(hellos, c.Begin("initialize", `{"protocolVersion":"2025-11-25","capabilities":{}}`))
		}
		for i, c := range clients {
			c.Result(hellos[i])
			c.Tools()
			c.Call("logging/setLevel", `{"level":"info"}`)
			c.Call("ping", "")
			c.Send(wire.Notification("notifications/whatever", ""))
		}
		r.want("starts", r.starts(), 1)
		r.want("running", r.running(), 0)
	})
}

func TestListsKeepTheirBytes(t *testing.T) {
	inRig(t, func(r *rig) {
		l := r.launch(proxy.Shared, "-tools", r.write("tools", "a b c"))
		for _, source := range []string{"memory", "disk"} {
			c := r.connect(l)
			r.want("tools from "+source, c.Tools(), []string{"a", "b", "c"})
			r.want("schema from "+source, c.Call("tools/list", "").Get("tools").Items()[0].Get("inputSchema").Raw, proxytest.Schema)
			r.restart()
		}
		r.want("starts", r.starts(), 1)
	})
}

func TestServersThatDislikeTheProbe(t *testing.T) {
	transcript := proxytest.Transcripts("stdio")[1]
	for _, quirk := range []string{"-discover=exit", "-discover=ignore", "-start-delay=20s"} {
		t.Run(quirk, func(t *testing.T) {
			inRig(t, func(r *rig) {
				l := r.launch("", quirk)
				first := r.attach(l)
				first.Send(transcript.Handshake[0])
				time.Sleep(3 * time.Second) // the client gives up on the probe
				first.Replay(transcript, transcript.Handshake[1:]...)
				first.Replay(transcript, transcript.Call)
				r.restart()

				before := r.starts()
				r.attach(l).Replay(transcript, transcript.Handshake...)
				r.want("starts at the next handshake", r.starts(), before)
			})
		})
	}
}

func TestAnotherPathAndTokenStartNothing(t *testing.T) {
	inRig(t, func(r *rig) {
		r.connect(withEnv(r.launch(""), "PATH="+filepath.Dir(r.write("a/server", "")), "API_TOKEN=first-token"))
		r.restart()
		c := r.connect(withEnv(r.launch(""), "PATH="+filepath.Dir(r.write("b/server", "")), "API_TOKEN=second-token"))
		r.want("tools", c.Tools(), []string{"echo"})
		r.want("starts", r.starts(), 1)
	})
}

func TestResourcesAreReadAgainForAnotherTokenAndThenItSleeps(t *testing.T) {
	inRig(t, func(r *rig) {
		l := r.launch("", "-resources", `[{"uri":"test://private","name":"private"}]`)
		r.connect(withEnv(l, "API_TOKEN=first-token"))
		c := r.connect(withEnv(l, "API_TOKEN=second-token"))
		for range 2 {
			r.want("resources", len(c.Call("resources/list", "{}").Get("resources").Items()), 1)
			r.want("starts", r.starts(), 2)
			r.want("running", r.running(), 0)
		}
	})
}

func TestTheFirstRealStartCorrectsTheCache(t *testing.T) {
	inRig(t, func(r *rig) {
		l := r.launch(proxy.Shared, "-tools", r.write("tools", "a b"))
		a, b := r.connect(l), r.connect(l)
		r.write("tools", "c")
		r.want("cached tools", b.Tools(), []string{"a", "b"})
		a.Run(script{})
		b.Next("notifications/tools/list_changed")
		r.want("corrected tools", b.Tools(), []string{"c"})
		r.restart()
		r.want("stored tools", r.connect(l).Tools(), []string{"c"})
		r.want("starts", r.starts(), 2)
	})
}

func TestRefreshReadsTheListsAndSleepsAgain(t *testing.T) {
	inRig(t, func(r *rig) {
		c := r.connect(r.launch("", "-tools", r.write("tools", "a")))
		r.write("tools", "b")
		r.must(r.engine.Refresh(r.status().ID))
		c.Next("notifications/tools/list_changed")
		r.want("tools", c.Tools(), []string{"b"})
		r.want("running", r.running(), 0)
	})
}

func TestADamagedCacheFileIsAMiss(t *testing.T) {
	inRig(t, func(r *rig) {
		r.connect(r.launch(""))
		r.restart()
		files, err := filepath.Glob(r.path("cache/*"))
		r.must(err)
		r.must(os.Truncate(files[0], 40))
		r.want("tools", r.connect(r.launch("")).Tools(), []string{"echo"})
		r.want("starts", r.starts(), 2)
	})
}

func TestAFirstListDoesNotWaitForABusyInstance(t *testing.T) {
	inRig(t, func(r *rig) {
		l := r.launch(proxy.Shared)
		r.connect(l).Start(script{Sleep: time.Minute})
		before := len(r.heard("tools/list"))
		c := r.connect(l)
		c.Tools()
		r.want("lists that reached the server", len(r.heard("tools/list")), before)
		c.Tools()
		r.want("after a second ask", len(r.heard("tools/list")), before+1)
	})
}

func TestAnUnknownMethodDoesNotKeepTheServer(t *testing.T) {
	inRig(t, func(r *rig) {
		c := r.connect(r.launch(""))
		r.want("code", c.Failure(c.Begin("vendor/status", "")).Code(), wire.CodeMethodNotFound)
		r.want("starts", r.starts(), 2)
		r.want("running", r.running(), 0)

		r.settings.RefuseMethods = []string{"vendor/status"}
		r.engine.Configure(r.settings)
		c.Failure(c.Begin("vendor/status", ""), "refuse_methods")
		r.want("starts once it is refused", r.starts(), 2)
	})
}

func TestAServerThatPushesEventsRunsWhileItHasASession(t *testing.T) {
	inRig(t, func(r *rig) {
		c := r.connect(r.launch("", "-channel"))
		time.Sleep(3 * time.Hour)
		r.want("held by", r.status().Instances[0].HeldBy, "pushes events")
		c.close()
		r.want("running", r.running(), 0)
	})
}

func TestBadLinesLeaveTheSessionWorking(t *testing.T) {
	inRig(t, func(r *rig) {
		c := r.attach(r.launch(""))
		c.Failure(c.Begin("tools/list", ""), "before initialize")
		c.Failure(c.Begin("initialize", "{}"), "protocolVersion")
		c.Call("initialize", `{"protocolVersion":"2025-03-26","capabilities":{}}`)
		c.Send("not json")
		r.want("code", c.Failure("null", "not valid JSON").Code(), wire.CodeParse)
		c.Send("[]")
		r.want("code", c.Failure("null", "empty").Code(), wire.CodeInvalidRequest)

		c.Send("[" + wire.Request("1", "ping", "") + "," + wire.Notification("notifications/initialized", "") + ",7," +
			wire.Request("2", "tools/call", script{Text: "batched"}.Params()) + "]")
		answers, _ := wire.Batch(c.Answer("").Text)
		r.want("answers in the batch", len(answers), 3)
		r.want("the call's answer", strings.Contains(answers[2], "batched"), true)

		later := r.connect(r.launch(""))
		later.Send("[" + wire.Request("1", "ping", "") + "]")
		later.Failure("null", "2025-03-26")
	})
}
