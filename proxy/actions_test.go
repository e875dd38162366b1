package proxy_test

import (
	"testing"
	"time"

	"mcpnap/proxy"
)

func TestKillFailsTheCallAndKeepsTheSession(t *testing.T) {
	inRig(t, func(r *rig) {
		a, b := r.connect(r.launch("")), r.connect(r.launch(""))
		cut, spared := a.Start(script{Sleep: time.Hour}), r.status().Instances[0].PID+1
		id := b.Start(script{Sleep: time.Minute})
		r.want("killed as idle", r.killed(r.engine.KillIdle(r.status().ID)), 0)
		r.want("killed by pid", r.killed(r.engine.Kill(r.status().ID, spared-1)), 1)
		a.Failure(cut, "Kill")
		r.want("the other instance", b.Report(id).PID, spared)
		a.Run(script{})
		r.killed(r.engine.KillIdle(r.status().ID))
		r.want("running", r.running(), 0)
	})
}

func TestIsolateAppliesAfterCallsInFlight(t *testing.T) {
	inRig(t, func(r *rig) {
		a, b := r.connect(r.launch(proxy.Shared)), r.connect(r.launch(proxy.Shared))
		shared := b.Run(script{}).PID
		id := a.Start(script{Sleep: time.Minute})
		r.set(proxy.ServerSettings{Mode: proxy.Isolated})
		r.want("B's next process", b.Run(script{}).PID, shared+1)
		r.want("A's call in flight", a.Report(id).PID, shared)
		r.want("A's next process", a.Run(script{}).PID, shared+2)
		r.want("running", r.running(), 2)

		r.set(proxy.ServerSettings{})
		r.want("shared again", a.Run(script{}).PID, b.Run(script{}).PID)
		r.want("running", r.running(), 1)
	})
}

func TestADisabledServerOffersNothing(t *testing.T) {
	inRig(t, func(r *rig) {
		c := r.connect(r.launch(""))
		c.Tools()
		id := c.Start(script{Sleep: time.Hour})
		r.status()
		r.set(proxy.ServerSettings{Disabled: true})
		c.Failure(id, "disabled")
		c.Next("notifications/tools/list_changed")
		r.want("tools", len(r.connect(r.launch("")).Tools()), 0)
		c.Failure(c.Start(script{}), "enabled=true")
		r.want("state", r.status().State, proxy.Off)
		r.want("running", r.running(), 0)

		r.set(proxy.ServerSettings{})
		c.Next("notifications/tools/list_changed")
		r.want("tools", c.Tools(), []string{"echo"})
	})
}

func TestKeepRunningHoldsTheCountdown(t *testing.T) {
	inRig(t, func(r *rig) {
		r.connect(r.launch("")).Run(script{})
		r.set(proxy.ServerSettings{KeepRunning: true})
		time.Sleep(24 * time.Hour)
		r.want("state", r.status().State, proxy.Active)
		r.set(proxy.ServerSettings{})
		time.Sleep(time.Hour)
		r.want("running", r.running(), 0)
	})
}

func TestARemovedServerStaysAwayAcrossARestart(t *testing.T) {
	inRig(t, func(r *rig) {
		l := r.launch("")
		r.connect(l).Run(script{})
		r.must(r.engine.SetRemoved(l.ID(), true))
		r.want("running", r.running(), 0)
		r.restart()
		l.Resumed = true
		c := r.connect(l)
		c.Failure(c.Start(script{}), "was removed")
		r.want("rows", len(r.engine.Snapshot()), 0)
		r.must(r.engine.SetRemoved(l.ID(), false))
		c.Run(script{})
	})
}

func TestReclaimTakesTheLeastRecentlyUsedThatAreSafe(t *testing.T) {
	inRig(t, func(r *rig) {
		for _, server := range [][2]string{
			{"unknown", "server"}, {"browser", "chrome-devtools-mcp"}, {"oldest", "mcp-server-memory"},
			{"older", "mcp-server-time"}, {"recent", "mcp-server-fetch"},
		} {
			time.Sleep(11 * time.Minute)
			l := r.launch("")
			l.Name, l.Argv = server[0], server[1:]
			r.connect(l).Run(script{})
		}
		r.status()
		names, _ := r.engine.Reclaim(1)
		r.want("for one byte", names, []string{"oldest"})
		names, _ = r.engine.Reclaim(1 << 40)
		r.want("for all", names, []string{"older"})
	})
}
