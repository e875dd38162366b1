//go:build e2e && linux

package main

import (
	"slices"
	"sync"
	"testing"
	"time"
)

// A way is how a client reaches a server.
type way struct {
	name     string
	baseline string // the way that it is compared with
	open     func() *leanClient
}

// speedWays returns every way to the echo server.
func (w *world) speedWays() []way {
	echo, here := []string{program("floor"), "echo"}, w.in(".")
	hub := freeAddress(w)
	w.listening(hub, program("floor"), "hub", w.path("hub.sock"), hub)
	linesHub := freeAddress(w)
	w.listening(linesHub, program("floor"), "-lines", "hub", w.path("lines.sock"), linesHub)
	w.serveHTTP(nil, map[string]any{"web": entry(echo)})
	web, peer := w.endpoint("web"), w.mcpProxy(echo)
	ways := []way{
		{"direct", "direct", func() *leanClient { return here.leanStdio(echo...) }},
		{"floor-bridge", "direct", func() *leanClient { return here.leanStdio(program("floor"), "bridge", w.path("hub.sock")) }},
		{"floor-lines", "floor-bridge", func() *leanClient { return here.leanStdio(program("floor"), "-lines", "bridge", w.path("lines.sock")) }},
		{"mcpnap-bridge", "floor-bridge", func() *leanClient { return here.leanStdio(bridged(echo, "--mode", "shared", "echo")...) }},
		{"floor-http", "direct", func() *leanClient { return w.leanHTTP("http://"+hub, jsonHeader, false) }},
		{"mcpnap-http", "floor-http", func() *leanClient { return w.leanHTTP(web.url, web.header, false) }},
		{"mcp-proxy", "floor-http", func() *leanClient { return w.leanHTTP(peer, jsonHeader, false) }},
	}
	if *wrapperFlag != "" {
		ways = append(ways, way{"wrapper", "floor-bridge", func() *leanClient { return here.leanStdio(wrapped("echo", echo)...) }})
	}
	if *urlFlag != "" {
		ways = append(ways, way{"url", "floor-http", func() *leanClient { return w.leanHTTP(*urlFlag, jsonHeader, false) }})
	}
	return ways
}

// interleave gives the ways their turns round by round, so that the machine's
// moods fall on all alike. It reports each one's median, and that against its baseline.
func interleave(b *testing.B, ways []way, rounds int, prepare func(way) (turn func() []time.Duration)) {
	turns, samples := map[string]func() []time.Duration{}, map[string][]time.Duration{}
	for _, way := range ways {
		turns[way.name] = prepare(way)
		turns[way.name]() // to warm up
	}
	for range rounds {
		for name, turn := range turns { // in a new order each time
			samples[name] = append(samples[name], turn()...)
		}
	}
	for _, way := range ways {
		b.Run(way.name, func(b *testing.B) {
			own := float64(median(samples[way.name]))
			b.ReportMetric(own, "ns/op")
			b.ReportMetric(own/float64(median(samples[way.baseline])), "x-"+way.baseline)
		})
	}
}

func repeat(n int, work func()) func() []time.Duration {
	return func() []time.Duration {
		samples := make([]time.Duration, n)
		for i := range samples {
			samples[i] = timed(work)
		}
		return samples
	}
}

func BenchmarkSmallCall(b *testing.B) {
	interleave(b, newWorld(b).speedWays(), 100, func(way way) func() []time.Duration { return repeat(100, way.open().greeted().small) })
}

func BenchmarkLargeResult(b *testing.B) {
	interleave(b, newWorld(b).speedWays(), 15, func(way way) func() []time.Duration { return repeat(3, way.open().greeted().large) })
}

// BenchmarkSixteenSessions reports the time per call while all are calling.
func BenchmarkSixteenSessions(b *testing.B) {
	const sessions, calls = 16, 200
	interleave(b, newWorld(b).speedWays(), 15, func(way way) func() []time.Duration {
		var clients []*leanClient
		for range sessions {
			clients = append(clients, way.open().greeted())
		}
		return func() []time.Duration {
			return []time.Duration{timed(func() {
				var all sync.WaitGroup
				for _, c := range clients {
					all.Go(func() { repeat(calls, c.small)() })
				}
				all.Wait()
			}) / (sessions * calls)}
		}
	})
}

// BenchmarkNewSession is the time to the memory server's list of tools.
func BenchmarkNewSession(b *testing.B) {
	w := newWorld(b)
	here, npx := w.in("."), w.npx(memoryServer)
	w.serveHTTP(nil, map[string]any{"web": entry(npx)})
	web, peer := w.endpoint("web"), w.mcpProxy(npx)
	ways := []way{
		{"direct", "direct", func() *leanClient { return here.leanStdio(w.npmProgram("mcp-server-memory")) }},
		{"npx", "direct", func() *leanClient { return here.leanStdio(npx...) }},
		{"mcpnap-bridge", "direct", func() *leanClient { return here.leanStdio(bridged(npx, "memory")...) }},
		{"mcpnap-http", "direct", func() *leanClient { return w.leanHTTP(web.url, web.header, false) }},
		{"mcp-proxy", "direct", func() *leanClient { return w.leanHTTP(peer, jsonHeader, false) }},
	}
	if *wrapperFlag != "" {
		ways = append(ways, way{"wrapper", "direct", func() *leanClient { return here.leanStdio(wrapped("memory", npx)...) }})
	}
	interleave(b, ways, 10, func(way way) func() []time.Duration {
		return func() (samples []time.Duration) {
			for range 3 {
				var c *leanClient
				samples = slices.Concat(samples, repeat(1, func() { c = way.open().greeted() })())
				c.close()
			}
			return samples
		}
	})
}
