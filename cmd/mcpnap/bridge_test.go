package main

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpnap/proxy"
	"mcpnap/proxy/proctree"
	"mcpnap/proxy/proxytest"
	"mcpnap/proxy/wire"
)

type script = proxytest.Script

func TestRecordedClientsStartNothingBeforeTheirCall(t *testing.T) {
	for _, transcript := range proxytest.Transcripts("stdio") {
		t.Run(transcript.Name, func(t *testing.T) {
			w := newWorld(t)
			server := w.testServer("s", fmt.Sprint("-modern=", transcript.Modern))
			handshake := func() *session {
				s := w.bridge(server, "s")
				s.Roots = "[]"
				s.Replay(transcript, transcript.Handshake...)
				return s
			}
			handshake().close()
			w.awaitState("s", proxy.Cached)
			w.wantStarts("s", 1)

			handshake().close()
			w.mcpnap("quit")
			s := handshake()
			w.wantStarts("s", 1)
			s.Replay(transcript, transcript.Call)
			w.wantStarts("s", 2)
		})
	}
}

func TestManyBridgesStartOneApp(t *testing.T) {
	w := newWorld(t)
	var sessions []*session
	for range 85 {
		sessions = append(sessions, w.in(".", "API_TOKEN=only-for-the-server").bridge(w.testServer("s"), "s"))
	}
	for _, s := range sessions {
		s.Initialize()
	}
	w.wantStarts("s", 1)
	apps := slices.DeleteFunc(w.processes(), func(p proctree.Process) bool { return !proctree.IsApp(p) })
	if starts := strings.Count(w.readIfAny(".mcpnap/mcpnap.log"), "msg=started"); len(apps) != 1 || starts != 1 || w.server("s").Sessions != 85 {
		t.Fatalf("%d apps run after %d starts, with %d sessions", len(apps), starts, w.server("s").Sessions)
	}
	if slices.ContainsFunc(sessions, func(s *session) bool { return s.cmd.Process.Pid == apps[0].Parent }) {
		t.Error("the app is a child of a bridge")
	}
	if slices.Contains(environment(apps[0]), "API_TOKEN=only-for-the-server") {
		t.Error("the app has the client's secret")
	}
}

func TestAServerGetsItsClientsGOMAXPROCSAndNotTheBridges(t *testing.T) {
	w := newWorld(t)
	for want, terminal := range map[string]*terminal{"": w.in("."), "3": w.in(".", "GOMAXPROCS=3")} {
		if got := terminal.bridge(w.testServer("s"), "s").greeted().Run(script{Env: "GOMAXPROCS"}).Env; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestABridgeThatMeetsADyingAppStartsTheNext(t *testing.T) {
	w := newWorld(t)
	dying, err := net.Listen("unix", filepath.Join(w.folder(".mcpnap"), "mcpnap.sock"))
	must(t, err)
	s := w.bridge(w.testServer("s"), "s")
	conn, err := dying.Accept()
	must(t, errors.Join(err, dying.Close()))
	must(t, conn.Close())
	if s.greeted(); w.server("s").Sessions != 1 {
		t.Error("the session went past the app")
	}
}

func TestASessionOutlivesTheApp(t *testing.T) {
	w := newWorld(t)
	s := w.bridge(w.testServer("s"), "s").greeted()
	s.Call("logging/setLevel", `{"level":"warning"}`)
	s.Call("resources/subscribe", `{"uri":"test://a"}`)
	cut := s.Start(script{Text: "once", Ask: "elicitation/create"})
	question := s.Next("elicitation/create")
	w.crashApp()
	s.Failure(cut, "was not sent again")

	s.Call("ping", "")
	w.refuses([]string{"status"}, "not running")

	next := s.Start(script{Ask: "elicitation/create"})
	newQuestion := s.Next("elicitation/create")
	s.Send(wire.Result(question.ID.Raw, `{"action":"stale"}`))
	s.Send(wire.Result(newQuestion.ID.Raw, `{"action":"fresh"}`))
	report := s.Report(next)
	if report.Level != "warning" || !slices.Equal(report.Subscriptions, []string{"test://a"}) || !strings.Contains(report.Answer, "fresh") {
		t.Errorf("the session was not restored: %+v", report)
	}
	if ran, unread := w.journal("s", "tools/call once"), s.Unread(); len(ran) != 1 || len(unread) > 0 {
		t.Errorf("the call ran %d times, and the client was also sent %q", len(ran), unread)
	}
}

func TestAListenOutlivesTheApp(t *testing.T) {
	w := newWorld(t)
	s := w.bridge(w.testServer("s", "-modern"), "s")
	s.Modern().Begin("subscriptions/listen", `{"notifications":{"resourceSubscriptions":["test://a"]}}`)
	s.Next("notifications/subscriptions/acknowledged")
	w.mcpnap("quit")
	w.startApp()
	w.await("the listen to come back by itself", func() bool { return w.server("s").State == proxy.Active })
	s.Run(script{Update: "test://a"})
	if s.Next("notifications/resources/updated"); len(s.Unread()) > 0 {
		t.Error("the client saw the restart")
	}
}

// The text here is what the first release's bridge sends, and must never change.
func TestTheFirstHelloIsStillServed(t *testing.T) {
	w := newWorld(t)
	w.startApp()
	greet := func(hello string) (net.Conn, *bufio.Scanner) {
		conn, err := net.Dial("unix", w.path(".mcpnap/mcpnap.sock"))
		must(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		must(t, wire.WriteLine(conn, hello))
		lines := bufio.NewScanner(conn)
		lines.Scan()
		return conn, lines
	}
	conn, lines := greet(fmt.Sprintf(`mcpnap 1 name="old" mode="shared" dir=%q pid="1" resumed="false" arg=%q declared="A" env="A=b" env=%q later="field"`,
		w.dir, program("testserver"), "HOME="+w.dir))
	mentions(t, lines.Text(), "ok")
	must(t, wire.WriteLine(conn, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{}}}`))
	lines.Scan()
	mentions(t, lines.Text(), `"id":1`, "testserver")

	_, lines = greet(`mcpnap 99 name="future"`)
	mentions(t, lines.Text(), "error ", "quit it")
}

func TestWithNoAppTheServerRunsDirectly(t *testing.T) {
	w := newWorld(t)
	s := w.in(".", "MCPNAP_HOME="+w.write("a-file", "")).bridge(w.testServer("s"), "s").greeted()
	s.Run(script{})
	mentions(t, w.readIfAny(s.stderr), "running s directly", "a-file")
}

func TestLargeMessagesPassWhole(t *testing.T) {
	w := newWorld(t)
	a := w.bridge(w.testServer("s", "-banner"), "--mode", "shared", "s").greeted()
	b := w.bridge(w.testServer("s", "-banner"), "--mode", "shared", "s").greeted()
	text := strings.Repeat("0123456789", 2e6)
	large := a.Start(script{Text: text, Stderr: 1 << 20})
	b.Run(script{})
	if a.Report(large).Text != text {
		t.Error("20 MB came back changed")
	}
	a.Failure(a.Start(script{Text: strings.Repeat("x", wire.MaxMessage)}), "64 MiB")
	a.Failure(a.Start(script{Pad: wire.MaxMessage}), "64 MiB")
	a.Run(script{})
	mentions(t, w.mcpnap("logs", "s"), "Welcome to the test server", "eeeeeeee")
}

func TestAClientThatStopsReadingDelaysNobody(t *testing.T) {
	w := newWorld(t)
	b := w.bridge(w.testServer("s"), "--mode", "shared", "s").greeted()
	deaf := w.in(".").command(bridged(w.testServer("s"), "--mode", "shared", "s")...)
	deaf.Stdin = strings.NewReader(strings.Join([]string{
		wire.Request("1", "initialize", `{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{},"sampling":{}}}`),
		wire.Request("2", "tools/call", script{Text: "huge", Pad: 10e6}.Params()), "",
	}, "\n"))
	unread, stdout, err := os.Pipe()
	must(t, err)
	deaf.Stdout = stdout
	must(t, deaf.Start())
	w.await("the large call", func() bool { return len(w.journal("s", "tools/call huge")) == 1 })
	for range 20 {
		b.Run(script{})
	}
	_, _, _ = unread.Close(), stdout.Close(), deaf.Wait()
}

func TestBadInputNamesItsCauseAndSparesOthers(t *testing.T) {
	w := newWorld(t)
	good := w.bridge(w.testServer("s"), "s").greeted()
	pid := good.Run(script{}).PID
	hello := `{"protocolVersion":"2025-11-25","capabilities":{}}`

	missing := w.bridge([]string{"no-such-program"}, "missing")
	missing.Failure(missing.Begin("initialize", hello), `"no-such-program" was not found`)
	dying := w.bridge(w.testServer("dying", "-fail-if="+w.write("cause", "no API key\n")), "dying")
	dying.Failure(dying.Begin("initialize", hello), "exit status 1", "no API key")
	mentions(t, w.mcpnap("status"), "✕ dying", "failed: exit status 1", "dying: no API key")

	good.Send("this is not JSON")
	good.Failure("null", "not valid JSON")

	w.configure("{\n\"idle_timeout\": \"soon\"\n}")
	w.await("the problem to show", func() bool { return len(w.status().Problems) > 0 })
	mentions(t, w.mcpnap("status"), "config.json: line 2: idle_timeout", `"soon"`)
	w.refuses([]string{"set", "s", "mode=shared"}, "line 2")
	if good.Run(script{}).PID != pid {
		t.Error("the good session lost its process")
	}

	w.mcpnap("quit")
	w.refuses([]string{"serve"}, "line 2")
	cached, err := os.ReadDir(w.path(".mcpnap/cache"))
	must(t, err)
	for _, file := range cached {
		w.write(".mcpnap/cache/"+file.Name(), `{"version":1,"ent`)
	}
	good.Run(script{})
	mentions(t, w.mcpnap("logs"), "damaged cache file")
}

func TestAHomeThatCannotBeWrittenCostsNoCall(t *testing.T) {
	w := newWorld(t)
	for _, folder := range []string{"cache", "logs", "state"} {
		w.write(".mcpnap/"+folder, "a file in the way, which stops even root")
	}
	w.folder(".mcpnap/mcpnap.log")
	w.configure(`{"idle_timeout": "200ms"}`)
	s := w.bridge(w.testServer("s"), "s").greeted()
	first := s.Run(script{Stderr: 1 << 20, Sleep: time.Millisecond}).PID
	w.awaitState("s", proxy.Cached)
	if s.Run(script{}).PID == first {
		t.Error("the server was not stopped")
	}
}
