package proctree

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// List returns the live processes.
func List() ([]Process, error) {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	defer proc.Close()
	names, err := proc.Readdirnames(0)
	var table []Process
	for _, name := range names {
		if name[0] < '1' || name[0] > '9' {
			continue
		}
		pid, _ := strconv.Atoi(name)
		if p, ok := lookup(pid); ok {
			table = append(table, p)
		}
	}
	return table, err
}

// lookup reads /proc/PID/stat, whose fields proc_pid_stat(5) numbers from 1.
func lookup(pid int) (Process, bool) {
	var buf [1024]byte
	stat := readProc(pid, "stat", buf[:])
	open, end := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')') // a name may hold either
	if open < 0 || end < open {
		return Process{}, false
	}
	fields := strings.Fields(string(stat[end+1:]))
	const first, state, parent, group, threads, started = 3, 3, 4, 5, 20, 22
	if len(fields) <= started-first {
		return Process{}, false
	}
	number := func(field int) int64 {
		n, _ := strconv.ParseInt(fields[field-first], 10, 64)
		return n
	}
	// A main thread that has exited shows as a zombie while the others run on.
	dead := strings.ContainsAny(fields[state-first], "ZX") && number(threads) <= 1
	return Process{
		PID: pid, Parent: int(number(parent)), Name: string(stat[open+1 : end]),
		group: int(number(group)), started: number(started),
	}, !dead
}

// memory reads smaps_rollup itself, as gopsutil leaves out SwapPss.
func memory(pid int) (footprint, rss uint64) {
	var buf [4096]byte
	for line := range strings.Lines(string(readProc(pid, "smaps_rollup", buf[:]))) {
		name, value, _ := strings.Cut(line, ":")
		kB, _ := strconv.ParseUint(strings.Trim(value, " kB\n"), 10, 64)
		switch name {
		case "Pss", "SwapPss":
			footprint += kB << 10
		case "Rss":
			rss = kB << 10
		}
	}
	return footprint, rss
}

// readProc takes three system calls where os.ReadFile takes ten, and it runs
// for every process on the machine.
func readProc(pid int, name string, buf []byte) []byte {
	fd, err := syscall.Open("/proc/"+strconv.Itoa(pid)+"/"+name, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(fd)
	n, _ := syscall.Read(fd, buf)
	return buf[:max(n, 0)]
}

var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
})
