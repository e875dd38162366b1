package app

import (
	"os"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/mem"

	"mcpnap/app/control"
	"mcpnap/proxy"
	"mcpnap/proxy/proctree"
)

// How long a measurement of the app and its bridges stands. It reads the memory
// map of each, which is too dear to do at every tick.
const (
	menuOverheadLife    = 2 * time.Minute
	commandOverheadLife = time.Second
)

func (a *app) status(overheadLife time.Duration) control.Status {
	s := control.Status{
		PID: os.Getpid(), Version: a.Version, Config: string(a.Config), Servers: a.engine.Snapshot(), System: systemMemory(),
		Listening: a.front.Address(), Problems: a.settings.problems(), Notices: a.notifier.Recent(), Extras: a.extras.get(),
	}
	s.Footprint, s.Overhead = footprint(s.Servers), a.overhead.measure(a.socket.Bridges(), overheadLife)
	var without uint64 // what a copy per session would take
	for _, server := range s.Servers {
		without += uint64(server.Sessions) * server.Typical
	}
	s.Saved = without - min(without, s.Footprint+s.Overhead)
	return s
}

func footprint(servers []proxy.ServerStatus) (total uint64) {
	for _, server := range servers {
		for _, in := range server.Instances {
			if in.Footprint != nil {
				total += *in.Footprint
			}
		}
	}
	return total
}

// systemMemory leaves at zero what cannot be read.
func systemMemory() (m control.Memory) {
	if physical, err := mem.VirtualMemory(); err == nil {
		m.Total, m.Available = physical.Total, physical.Available
	}
	if swap, err := mem.SwapMemory(); err == nil {
		m.Swapped = swap.Used
	}
	return asTheKernelSees(m)
}

// overhead is the memory of the app and its bridges.
type overhead struct {
	mu        sync.Mutex
	at        time.Time
	app       uint64
	perBridge uint64
}

func (o *overhead) measure(bridges []int, life time.Duration) uint64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	n := uint64(len(bridges))
	if time.Since(o.at) > life || o.perBridge == 0 && n > 0 && time.Since(o.at) > tick {
		o.at, o.app, o.perBridge = time.Now(), proctree.Measure(os.Getpid()).Footprint, proctree.Measure(bridges...).Footprint/max(n, 1)
	}
	return o.app + n*o.perBridge
}
