//go:build e2e && linux

package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/godbus/dbus/v5"

	"mcpnap/app/shell"
	"mcpnap/proxy"
	"mcpnap/proxy/wire"
)

func TestE2EARowOnARealPanel(t *testing.T) {
	d := newWorld(t).withPanel()
	d.configure(`{"notify_after": "500ms"}`)
	// Its children share their pages, so RSS counts those many times over.
	s := d.bridge(d.testServer("s", "-children=12"), "s").greeted()
	d.see("○ s — cached")
	held := func() (release func()) {
		call := s.Start(script{Ask: "elicitation/create"})
		return func() {
			s.Send(wire.Result(s.Next("elicitation/create").ID.Raw, "{}"))
			s.Report(call)
		}
	}
	release := held()
	d.see("◐ s — spawning 0:0")
	d.await("the daemon to show a notification", func() bool { return d.in(".").run("dunstctl", "count", "displayed") != "0\n" })
	release()
	release = held()
	d.see("● s — active")
	release()

	tree := descendants(d.server("s").Instances[0].PID)
	d.await("the row to agree with smaps_rollup", func() bool {
		_, size, _ := strings.Cut(d.see("◔ s — idle, stops in 1 h").label, " · ")
		shown, _ := humanize.ParseBytes(size)
		return within5Percent(float64(shown), rollup(tree, "Pss", "SwapPss"))
	})
	if pss, rss := rollup(tree, "Pss", "SwapPss"), rollup(tree, "Rss"); len(tree) != 13 || rss < 2*pss {
		t.Errorf("%d processes have an RSS of %.0f and a footprint of %.0f, which proves little", len(tree), rss, pss)
	}

	// With the pointer: the icon, the first row, and the first action of its submenu.
	d.in(".").run("xdotool", "mousemove", "16", "16", "click", "1")
	d.await("the click on Kill to end the tree", func() bool {
		d.in(".").run("xdotool", "mousemove", "200", "100", "sleep", "0.5", "mousemove", "400", "100", "mousemove", "400", "176", "click", "1", "sleep", "0.5")
		return !anyAlive(tree...)
	})
	d.see("○ s — cached")

	d.mcpnap("set", "s", "idle_timeout=3s")
	s.Run(script{})
	d.see("◔ s — idle, stops in")
	d.see("○ s — cached")
}

func TestE2EEveryToggleActsOnLiveSessions(t *testing.T) {
	d := newWorld(t).withBus()
	d.configure("{\n  // mine\n  \"idle_timeout\": \"1h\"\n}\n")
	var sessions []*session
	for _, folder := range []string{"a", "a", "b"} {
		sessions = append(sessions, d.in(folder).bridge(d.testServer("s"), "s").greeted())
	}
	wantCopies := func(want int) []int {
		t.Helper()
		var pids []int
		for _, s := range sessions {
			pids = append(pids, s.Run(script{}).PID)
		}
		if distinct := slices.Compact(slices.Sorted(slices.Values(pids))); len(distinct) != want {
			t.Fatalf("the sessions have the processes %v, want %d", pids, want)
		}
		d.await("the others to end", func() bool { return len(d.running("testserver")) == want })
		return pids
	}
	const row = " s — "
	wantCopies(3)
	d.see(row, "isolated (not known to be safe to share) · 3 sessions")
	d.click(row, "Share one copy")
	d.see(row, "shared (your setting)")
	wantCopies(1)

	d.toggle(true, row, "Per project")
	pids := wantCopies(2)
	d.see(row, "2 processes")
	d.click(row, "Kill in ~/b")
	if d.await("b's copy to end", func() bool { return !anyAlive(pids[2]) }); !anyAlive(pids[0]) {
		t.Error("a's copy was killed too")
	}
	d.toggle(true, row, "Isolate")
	wantCopies(3)
	d.toggle(false, row, "Isolate")
	pids = wantCopies(1)

	d.toggle(true, row, "Keep running")
	d.see("● s — active (keep running)")
	d.toggle(false, row, "Keep running")
	d.toggle(false, row, "Enabled")
	d.see("⊘ s — off")
	if sessions[0].Failure(sessions[0].Start(script{}), "is disabled"); anyAlive(pids...) {
		t.Error("a disabled server still runs")
	}
	d.toggle(true, row, "Enabled")
	wantCopies(1)

	settings := d.readIfAny(".mcpnap/config.json")
	mentions(t, settings, "{\n  // mine\n  \"idle_timeout\": \"1h\",", `"mode": "shared"`)
	d.configure(strings.Replace(settings, "shared", "project", 1))
	d.await("the hand edit to show", func() bool { return d.see(row, "Per project").checked })
	d.configure("{")
	d.see("⚠ config.json: line")
	wantCopies(2)
}

func TestE2EEveryActionActs(t *testing.T) {
	w := newWorld(t)
	w.write("tools/xdg-open", "#!/bin/sh\necho \"$1\" >>\"$HOME/opened\"\n")
	w.env = w.env.With("PATH", w.path("tools")+":"+w.env.Get("PATH"))
	d := w.withBus()
	tools := d.write("tool-names", "echo")
	original := serversJSON(map[string]any{"s": entry(d.testServer("s", "-tools="+tools))})
	d.write(".cursor/mcp.json", original)
	d.startApp()
	d.see("No servers yet")
	d.see("Choose Import servers below")
	d.see("Import servers… (1 entry not managed yet)", "s in Cursor: isolated")
	d.click("Import servers", "Apply")
	d.see("Imported s. Restart")
	d.see("○ s — cached")
	imported := d.readIfAny(".cursor/mcp.json")

	const row = " s — "
	s := d.in(".").connect(d.commandIn(".cursor/mcp.json", "mcpServers", "s")...).greeted()
	d.see("○ s — cached", "1 session")
	d.click(row, "Start now")
	d.see("◔ s — idle", "woken by Start now")
	cut := s.Start(script{Sleep: time.Hour})
	d.see("● s — active")
	d.click(row, "Kill")
	s.Failure(cut, "stopped by Kill")
	pid := s.Run(script{}).PID
	d.click("Kill all idle")
	d.await("it to end", func() bool { return !anyAlive(pid) })

	s.Tools()
	d.write("tool-names", "echo newer")
	d.click(row, "Refresh cache")
	s.Next("notifications/tools/list_changed")
	mentions(t, strings.Join(s.Tools(), " "), "newer")

	d.click(row, "Open log")
	d.click("Open settings")
	d.await("both to be opened", func() bool { return strings.Count(d.readIfAny("opened"), "\n") == 2 })
	mentions(t, d.readIfAny("opened"), "/logs/s-", "config.json")

	d.click(row, "Remove")
	d.see("Removed s from ~/.cursor/mcp.json")
	s.Failure(s.Start(script{}), "was removed")
	d.click("Undo remove s")
	d.see("s is back")
	d.wantFile(".cursor/mcp.json", imported)

	d.toggle(true, "Start at login")
	mentions(t, d.readIfAny(".config/autostart/mcpnap.desktop"), `Exec="`+program("mcpnap")+`"`)
	d.mcpnap("autostart", "off")
	d.toggle(true, "Start at login")
	d.toggle(false, "Start at login")
	mentions(t, d.mcpnap("autostart"), "does not start")

	app, server := d.status().PID, s.Run(script{}).PID
	d.click("Quit")
	d.await("the app and its server to end", func() bool { return !anyAlive(app, server) })
}

func TestE2EOffersFromTheCatalogAndTheEnvironment(t *testing.T) {
	d := newWorld(t).withBus()
	browser := d.write("tools/playwright-mcp", "#!/bin/sh\nexec "+shell.Quote(d.testServer("b", "-profile="+d.path("profile"))...)+` "$@"`)
	a, b := d.bridge([]string{browser}, "browser").greeted(), d.bridge([]string{browser}, "browser").greeted()
	a.Run(script{})
	b.Failure(b.Start(script{}), "the profile is in use")
	d.toggle(true, "browser", "Separate browser profile")
	if a.Run(script{}).PID == b.Run(script{}).PID {
		t.Error("two sessions share a browser")
	}

	a, b = d.in(".", "MY_TAB=1").bridge(d.testServer("s"), "--mode", "shared", "s").greeted(), d.in(".", "MY_TAB=2").bridge(d.testServer("s"), "--mode", "shared", "s").greeted()
	d.see(" s — ", "its sessions differ in MY_TAB")
	d.click(" s — ", "Share one copy, ignoring MY_TAB")
	d.await("one copy", func() bool { return a.Run(script{}).PID == b.Run(script{}).PID })
}

func TestE2ENotificationsFollowASlowIndex(t *testing.T) {
	d := newWorld(t).withBus()
	d.receiveNotifications(false)
	d.configure(`{"notify_after": "3s"}`)
	d.bridge(d.testServer("quick"), "quick").greeted().Run(script{})
	s := d.bridge(d.testServer("s", "-index=11s"), "R&D <b>").greeted()
	call := s.Start(script{})
	mentions(t, s.Next("notifications/progress").Text, "is starting")
	s.Report(call)
	d.awaitNotification("R&amp;D &lt;b&gt; is ready after 0:1")

	d.mcpnap("kill", "R&D <b>")
	d.mcpnap("start", "R&D <b>")
	d.awaitState("R&D <b>", proxy.Idle)
	s.Start(script{})
	d.awaitNotification("is starting; last time it took 0:1")
	d.mcpnap("kill", "R&D <b>")

	broken := d.bridge([]string{"no-such-program"}, "broken")
	broken.Failure(broken.Begin("initialize", `{"protocolVersion":"2025-11-25"}`))
	d.awaitNotification("broken failed to start")
	if all := d.notified(); len(all) != 4 {
		t.Errorf("want two starts, one ready and one failure; got %q", all)
	}
}

func TestE2EAFrozenDaemonAndALatePanel(t *testing.T) {
	d := newWorld(t).withBus()
	d.receiveNotifications(true)
	d.configure(`{"notify_after": "10ms"}`)
	d.follow()("no panel shows tray icons")
	mentions(t, d.mcpnap("doctor"), "AppIndicator")
	s := d.bridge(d.testServer("s", "-index=1s"), "s").greeted()
	pid := s.Run(script{}).PID
	d.awaitNotification("s is starting")
	d.click(" s — ", "Kill")
	d.await("it to end", func() bool { return !anyAlive(pid) })

	registered := make(chan string, 1)
	d.provide("org.kde.StatusNotifierWatcher", "/StatusNotifierWatcher", "RegisterStatusNotifierItem", func(item string) *dbus.Error {
		registered <- item
		return nil
	})
	d.await("the icon to register", func() bool { return len(registered) > 0 })
	mentions(t, d.mcpnap(), "already running in the tray")
}

func TestE2ETheTrayJoinsADesktopAndOutlivesIt(t *testing.T) {
	w := newWorld(t)
	s := w.bridge(w.testServer("s"), "s").greeted()
	d := w.withBus()
	mentions(t, d.mcpnap(), "already running")
	d.see("○ s — cached")
	kill(d.running("dbus-daemon")[0])
	<-d.conn.Context().Done()
	pid := s.Run(script{Sleep: time.Second}).PID
	if mentions(t, w.mcpnap(), "a desktop that has gone"); s.Run(script{}).PID != pid {
		t.Error("the server went with the desktop")
	}
}

func TestE2EFortyServersWithAnyNameKeepTheirPlace(t *testing.T) {
	d := newWorld(t).withBus()
	names := []string{"my.server", "My_Server", "R&D", "日本語", "../x", "bad\xffbyte\n"}
	for len(names) < 40 {
		names = append(names, fmt.Sprint("server", len(names)))
	}
	var last *session
	for _, name := range names {
		last = d.bridge(d.testServer("s"), name).greeted()
	}
	d.see("0 of 40 running")
	names[5] = "bad\uFFFDbyte "
	rows := func() (ids []int32) {
		menu := d.menu()
		for _, name := range names {
			row, ok := menu.find(" " + name + " — ")
			remove, hasRemove := row.find("Remove")
			if ids = append(ids, row.id, remove.id); !ok || !hasRemove {
				t.Fatalf("%q has no row with a submenu", name)
			}
		}
		return ids
	}
	d.see("server39 — cached", "Remove")
	before := rows()
	last.Run(script{})
	if d.see("Running: server39"); !slices.Equal(before, rows()) {
		t.Error("items were rebuilt, which closes an open menu")
	}
	d.toggle(true, "../x", "Keep running")
	d.toggle(true, "my.server", "Keep running")
	mentions(t, d.readIfAny(".mcpnap/config.json"), `"../x": {`, `"my.server": {`)
}
