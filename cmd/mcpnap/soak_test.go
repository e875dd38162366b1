//go:build linux

package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"mcpnap/app/control"
	"mcpnap/proxy/home"
	"mcpnap/proxy/proctree"
)

var (
	soakFaults   = flag.Int("faults", 60, "faults in the soak test")
	soakSessions = flag.Int("sessions", 10, "sessions in the soak test")
	soakSeed     = flag.Uint64("seed", 1, "of the soak test's choices")
)

var soakServers = map[string][]string{
	"plain": nil, "parent": {"-children=2"}, "slow": {"-start-delay=100ms"}, "noisy": {"-banner"}, "stubborn": {"-stubborn", "-children=1"},
}

// TestSoak breaks things at random under a load that checks every answer.
func TestSoak(t *testing.T) {
	w := newWorld(t)
	w.configure(soakSettings("1h"))
	w.startApp()
	load := startLoad(w, *soakSessions)
	defer load.stop()
	f := faulter{w, load, rand.New(rand.NewPCG(*soakSeed, 0)), map[string]int{}}

	// A new app would hide a leak, so the same one lives through the second half.
	f.inflict(*soakFaults*4/10, true)
	f.settle()
	f.inflict(*soakFaults/10, false)
	before := f.settle()
	f.inflict(*soakFaults/2, false)
	after := f.settle()
	t.Logf("faults: %v\nbefore the second half: %+v\nafter it: %+v", f.counts, before, after)
	if after.pid != before.pid {
		t.Error("the app did not survive")
	}
	if after.goroutines > before.goroutines || after.descriptors > before.descriptors {
		t.Error("goroutines or descriptors have leaked")
	}
	if !isRace() && *soakFaults >= 1000 && after.memory > before.memory*5/4 {
		t.Error("memory has grown by more than a quarter")
	}
	load.stop()
	load.checkAgainstJournal()
}

func soakSettings(idle string) string {
	return `{"idle_timeout": "` + idle + `", "servers": {"plain": {"mode": "shared"}, "parent": {"mode": "project"}, "stubborn": {"mode": "shared"}}}`
}

type faulter struct {
	*world
	load   *load
	random *rand.Rand
	counts map[string]int
}

func (f faulter) pick(choices ...string) string { return choices[f.random.IntN(len(choices))] }

// signalOne signals one of this world's processes of that name, if there is one.
func (f faulter) signalOne(name string, signals ...syscall.Signal) {
	candidates := slices.DeleteFunc(f.processes(), func(p proctree.Process) bool { return p.Name != name })
	if len(candidates) == 0 {
		return
	}
	pid := candidates[f.random.IntN(len(candidates))].PID
	f.load.doomed.Store(pid, signals[0] == syscall.SIGKILL)
	for i, signal := range signals {
		time.Sleep(time.Duration(i*f.random.IntN(300)) * time.Millisecond) // the length of a stall
		_ = syscall.Kill(pid, signal)                                      // it may have ended
	}
}

func (f faulter) inflict(n int, mayKillApp bool) {
	for range n {
		server := f.pick("plain", "parent", "slow", "noisy", "stubborn")
		fault := f.pick("kill a server", "kill a server", "kill a bridge", "kill the app", "stall", "toggle", "toggle", "act", "edit")
		if fault == "kill the app" && !mayKillApp {
			fault = "kill a bridge"
		}
		// A command may fail, as the settings may be broken and the app dead.
		switch f.counts[fault]++; fault {
		case "kill a server":
			f.signalOne("testserver", syscall.SIGKILL)
		case "kill a bridge":
			f.signalOne("mcpnap-bridge", syscall.SIGKILL)
		case "kill the app":
			f.signalOne("mcpnap", syscall.SIGKILL)
		case "stall":
			f.signalOne(f.pick("testserver", "mcpnap-bridge", "mcpnap"), syscall.SIGSTOP, syscall.SIGCONT)
		case "toggle":
			_, _ = f.try("set", server, f.pick("mode=shared", "mode=project", "mode=isolated", "enabled=false", "enabled=", "keep_running=true", "idle_timeout=20ms"))
		case "act":
			_, _ = f.try(f.pick("kill", "start", "refresh"), server)
		case "edit":
			f.configure(f.pick(soakSettings("1h"), soakSettings("50ms"), "", `{"servers": {`))
		}
		f.load.awaitAnswers(len(f.load.successes))
	}
}

type resources struct{ pid, goroutines, descriptors, memory int }

// settle checks that every session works and that every server can be ended,
// and returns the least that the app holds over the next few seconds.
func (f faulter) settle() resources {
	f.configure(soakSettings("1h"))
	f.load.awaitEverySession()
	defer f.load.pause()()
	f.mcpnap("kill", "--all")
	f.await("every server to end", func() bool {
		return !slices.ContainsFunc(f.processes(), func(p proctree.Process) bool { return p.Name == "testserver" })
	})
	least := f.resources()
	for range 50 {
		time.Sleep(100 * time.Millisecond)
		now := f.resources()
		least = resources{now.pid, min(least.goroutines, now.goroutines), min(least.descriptors, now.descriptors), min(least.memory, now.memory)}
	}
	return least
}

func (f faulter) resources() resources {
	response, err := control.Ask(f.Context(), home.Dir(f.path(".mcpnap")), control.Request{Action: control.GetStatus})
	must(f, err)
	pid := response.Status.PID
	descriptors, err := (&process.Process{Pid: int32(pid)}).NumFDs()
	must(f, err)
	_, status, _ := strings.Cut(f.readIfAny(fmt.Sprintf("/proc/%d/status", pid)), "RssAnon:")
	var kB int
	_, err = fmt.Sscan(status, &kB)
	must(f, err)
	return resources{pid, response.Goroutines, int(descriptors), kB << 10}
}
