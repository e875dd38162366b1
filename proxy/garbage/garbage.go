// Package garbage returns memory to the OS once a burst of work is over.
//
// Left alone, the runtime would keep the pages of a 20 MB message for minutes,
// and a bridge would fill 4 MB before its first collection. Users leave these
// programs running in order to have that memory.
package garbage

import (
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"
)

const (
	worthCollecting = 256 << 10
	lull            = 2 * time.Second
	// burstPercent lets a burst use its pages again, which is far faster than getting new ones.
	burstPercent = 300
)

var (
	pending   atomic.Int64
	allocated atomic.Uint64 // at the last AddAll
	releasing atomic.Bool
	enabled   atomic.Bool
)

// Enable turns releasing on. It affects the whole program, so it is for main to decide.
func Enable() { enabled.Store(true) }

// Add notes that about n bytes have been allocated for passing use.
func Add(n int) {
	if enabled.Load() && pending.Add(int64(n)) >= worthCollecting && !releasing.Swap(true) {
		go releaseInLull()
	}
}

// AddAll notes all that the program has allocated since the last call.
func AddAll() {
	var stats runtime.MemStats // runtime/metrics would cost every bridge its tables
	runtime.ReadMemStats(&stats)
	Add(int(stats.TotalAlloc - allocated.Swap(stats.TotalAlloc)))
}

func releaseInLull() {
	atRest := debug.SetGCPercent(burstPercent)
	for pending.Swap(0) >= worthCollecting {
		time.Sleep(lull)
	}
	debug.SetGCPercent(atRest)
	releasing.Store(false)
	runtime.GC() // net/http's pools let go only at the second collection
	debug.FreeOSMemory()
}
