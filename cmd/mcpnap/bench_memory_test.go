//go:build e2e && linux

package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"
	"github.com/shirou/gopsutil/v4/process"
)

const mebibyte = 1 << 20

// settle lets programs give back what they no longer need. Node takes over half a minute.
func settle() { time.Sleep(time.Minute) }

// pss sums the world's processes that match.
func (w *world) pss(matches func(name string) bool) (mebibytes float64, processes int) {
	var pids []int
	for _, p := range w.processes() {
		if matches(p.Name) {
			pids = append(pids, p.PID)
		}
	}
	return rollup(pids, "Pss", "SwapPss") / mebibyte, len(pids)
}

func isOurs(name string) bool   { return name != "dbus-daemon" }
func isApp(name string) bool    { return name == "mcpnap" }
func isBridge(name string) bool { return name == "mcpnap-bridge" }

// withTray makes sure that the app will draw its menu.
func (w *world) withTray() *desk {
	d := w.withBus()
	d.provide("org.kde.StatusNotifierWatcher", "/StatusNotifierWatcher", "RegisterStatusNotifierItem", func(string) *dbus.Error { return nil })
	return d
}

// BenchmarkMemory is 17 sessions of a client, each with five real servers.
func BenchmarkMemory(b *testing.B) {
	type opener = func(*terminal, realServer) *leanClient
	scenario := func(name string, prepare func(*world) opener) {
		b.Run(name, func(b *testing.B) {
			w := newWorld(b).withTray().world
			open := prepare(w)
			var wakers []func()
			for i := range 17 {
				terminal := w.in(fmt.Sprint("project-", i), fmt.Sprint("TMUX_PANE=%", i))
				for _, server := range w.fiveServers() {
					c := open(terminal, server).greeted()
					wakers = append(wakers, func() { c.ask("tools/call", server.call) })
				}
			}
			report := func(state string) {
				settle()
				size, processes := w.pss(isOurs)
				b.ReportMetric(size, state+"-MiB")
				b.ReportMetric(float64(processes), state+"-processes")
			}
			report("uncalled")
			if size, bridges := w.pss(isBridge); bridges > 0 {
				b.ReportMetric(size/float64(bridges), "MiB/bridge")
			}
			for _, wake := range wakers {
				wake()
			}
			report("called")
			b.ReportMetric(0, "ns/op")
		})
	}
	scenario("direct", func(*world) opener {
		return func(t *terminal, s realServer) *leanClient { return t.leanStdio(s.argv...) }
	})
	scenario("mcpnap-bridge", func(*world) opener {
		return func(t *terminal, s realServer) *leanClient {
			return t.leanStdio(bridged(s.argv, "--mode", "shared", s.name)...)
		}
	})
	scenario("mcpnap-http", func(w *world) opener {
		servers := map[string]any{}
		for _, s := range w.fiveServers() {
			defined := entry(s.argv)
			defined["mode"], servers[s.name] = "shared", defined
		}
		w.serveHTTP(nil, servers)
		return func(_ *terminal, s realServer) *leanClient {
			e := w.endpoint(s.name)
			return w.leanHTTP(e.url, e.header, true)
		}
	})
	scenario("mcp-proxy", func(w *world) opener {
		urls := map[string]string{}
		for _, s := range w.fiveServers() {
			urls[s.name] = w.mcpProxy(s.argv)
		}
		return func(_ *terminal, s realServer) *leanClient { return w.leanHTTP(urls[s.name], jsonHeader, true) }
	})
	if *wrapperFlag != "" {
		scenario("wrapper", func(*world) opener {
			return func(t *terminal, s realServer) *leanClient { return t.leanStdio(wrapped(s.name, s.argv)...) }
		})
	}
}

// BenchmarkAtRest is what the app costs, with its tray, while nobody calls its ten servers.
func BenchmarkAtRest(b *testing.B) {
	d := newWorld(b).withTray()
	var clients []*leanClient
	for i := range 10 {
		name := fmt.Sprint("server-", i)
		clients = append(clients, d.in(".").leanStdio(bridged([]string{program("floor"), "echo", name}, name)...).greeted())
	}
	d.see("server-9")
	app := process.Process{Pid: int32(d.status().PID)}
	report := func(state string) {
		settle()
		percent, err := app.Percent(time.Minute)
		must(b, err)
		size, _ := d.pss(isApp)
		b.ReportMetric(size, state+"-MiB")
		b.ReportMetric(percent, state+"-%core")
	}
	report("asleep")
	for _, c := range clients {
		c.small()
	}
	report("running")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkTenTimesTheSize sets an app with 850 sessions of 50 servers beside one with 85 of 5.
func BenchmarkTenTimesTheSize(b *testing.B) {
	sizes := map[int]float64{}
	populated := func(servers int) way {
		w := newWorld(b)
		var exports []string // as many as a developer's shell has
		for i := range 60 {
			exports = append(exports, fmt.Sprintf("VARIABLE_%d=%s", i, strings.Repeat("x", 50)))
		}
		var last *leanClient
		for i := range 17 * servers {
			name, terminal := fmt.Sprint("server-", i%servers), w.in(fmt.Sprint("project-", i/servers), exports...)
			last = terminal.leanStdio(bridged([]string{program("floor"), "echo", name}, "--mode", "shared", name)...).greeted()
			last.small()
		}
		settle()
		sizes[servers], _ = w.pss(isApp)
		return way{fmt.Sprint(17*servers, "-sessions"), "85-sessions", func() *leanClient { return last }}
	}
	interleave(b, []way{populated(5), populated(50)}, 100, func(way way) func() []time.Duration { return repeat(100, way.open().small) })
	b.Run("growth", func(b *testing.B) {
		b.ReportMetric((sizes[50]-sizes[5])*1024/(17*45), "KiB/session")
		b.ReportMetric(0, "ns/op")
	})
}

// BenchmarkImport wraps one entry of a 50 MB ~/.claude.json.
func BenchmarkImport(b *testing.B) {
	w := newWorld(b)
	projects := map[string]any{}
	for i := range 500 {
		projects[w.path(fmt.Sprint("project-", i))] = map[string]any{"history": slices.Repeat([]any{map[string]string{"display": strings.Repeat("x", 85)}}, 1000)}
	}
	w.write(".claude.json", toJSON(map[string]any{"projects": projects, "mcpServers": map[string]any{"s": entry(w.testServer("s"))}}))
	b.ResetTimer()
	mentions(b, w.mcpnap("import", "--yes", "--no-warm"), "Imported s")
	b.StopTimer()
}
