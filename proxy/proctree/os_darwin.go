package proctree

import "golang.org/x/sys/unix"

// zombie is SZOMB in sys/proc.h.
const zombie = 5

// List returns the live processes, from a single system call.
func List() ([]Process, error) {
	rows, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	var table []Process
	for i := range rows {
		if p, ok := fromKinfo(&rows[i]); ok {
			table = append(table, p)
		}
	}
	return table, err
}

func lookup(pid int) (Process, bool) {
	row, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Process{}, false
	}
	return fromKinfo(row)
}

func fromKinfo(row *unix.KinfoProc) (Process, bool) {
	return Process{
		PID: int(row.Proc.P_pid), Parent: int(row.Eproc.Ppid), Name: unix.ByteSliceToString(row.Proc.P_comm[:]),
		group: int(row.Eproc.Pgid), started: row.Proc.P_starttime.Nano(),
	}, row.Proc.P_pid > 0 && row.Proc.P_stat != zombie
}

func memory(pid int) (footprint, rss uint64) {
	p := Process{PID: pid}.handle()
	if info, err := p.MemoryInfoEx(); err == nil {
		footprint = info.PhysFootprint
	}
	if info, err := p.MemoryInfo(); err == nil {
		rss = info.RSS
	}
	return footprint, rss
}

// bootID is constant, because start times here are dates.
func bootID() string { return "" }
