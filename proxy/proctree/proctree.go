// Package proctree starts, measures and ends whole process trees.
//
// A process group does not hold a tree together: servers start helpers in
// sessions of their own, and wrappers exit and leave their children to init.
// So a Tracker reads the process table, once for all trees, and counts a
// process as a member if its parent is one, if the OS groups it with the root,
// or if it carries the tree's mark in its environment. Processes are known by
// pid and start time together, so a reused pid is never signalled.
//
// Every tree is recorded on disk while it lives. A new Tracker ends the trees
// that an earlier one left, and nothing else.
package proctree

import (
	"strings"

	"github.com/shirou/gopsutil/v4/process"
)

// markVariable holds a value unique to one tree, which its processes inherit.
const markVariable = "MCPNAP_TREE"

// A Process is one row of the process table.
type Process struct {
	PID, Parent int
	Name        string // of the executable; the OS may have cut it short

	group   int   //nolint:nolintlint,unused // Windows has no process groups
	started int64 // in units of the OS; comparable within one boot
}

// Args returns the command line of p, or nil if it cannot be read.
func (p Process) Args() []string {
	args, _ := p.handle().CmdlineSlice()
	return args
}

// Dir returns the working folder of p, or "" if it cannot be read.
func (p Process) Dir() string {
	dir, _ := p.handle().Cwd()
	return dir
}

// IsApp reports whether p runs mcpnap, or its twin that opens no console on Windows.
func IsApp(p Process) bool {
	return p.Name == "mcpnap" || strings.EqualFold(p.Name, "mcpnap.exe") || strings.EqualFold(p.Name, "mcpnapw.exe")
}

func (p Process) handle() *process.Process {
	return &process.Process{Pid: int32(p.PID)}
}

func (p Process) alive() bool {
	now, ok := lookup(p.PID)
	return ok && now.started == p.started
}

// Usage is the memory of one or more processes.
type Usage struct {
	Processes int
	// Footprint is what they cost the machine: phys_footprint on macOS,
	// Pss + SwapPss on Linux, private commit on Windows. Zero means unknown.
	Footprint uint64
	RSS       uint64
}

// Measure returns the usage of the given processes. Those that have ended or
// belong to another user add no memory.
func Measure(pids ...int) Usage {
	usage := Usage{Processes: len(pids)}
	for _, pid := range pids {
		footprint, rss := memory(pid)
		usage.Footprint += footprint
		usage.RSS += rss
	}
	return usage
}
