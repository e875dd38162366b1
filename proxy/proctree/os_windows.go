package proctree

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"

	"mcpnap/proxy/environ"
)

// List returns the live processes that this user may query, from one snapshot.
func List() ([]Process, error) {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return nil, err
	}
	defer windows.CloseHandle(snapshot)
	var table []Process
	row := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err := windows.Process32First(snapshot, &row); err == nil; err = windows.Process32Next(snapshot, &row) {
		if p, ok := lookup(int(row.ProcessID)); ok {
			p.Parent, p.Name = int(row.ParentProcessID), windows.UTF16ToString(row.ExeFile[:])
			table = append(table, p)
		}
	}
	return table, nil
}

// lookup gives only the start time; the rest would take a snapshot.
func lookup(pid int) (Process, bool) {
	h, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return Process{}, false
	}
	defer windows.CloseHandle(h)
	var created, exited, kernel, user windows.Filetime
	if windows.GetProcessTimes(h, &created, &exited, &kernel, &user) != nil {
		return Process{}, false
	}
	event, _ := windows.WaitForSingleObject(h, 0) // signalled once it has ended
	return Process{PID: pid, started: created.Nanoseconds()}, event == uint32(windows.WAIT_TIMEOUT)
}

// memory relies on gopsutil's VMS being PagefileUsage, the private commit.
func memory(pid int) (footprint, rss uint64) {
	info, err := Process{PID: pid}.handle().MemoryInfo()
	if err != nil {
		return 0, 0
	}
	return info.VMS, info.RSS
}

// bootID is constant, because start times here are dates.
func bootID() string { return "" }

// A group is a Job Object. It lists the tree and does not kill it on closing,
// which would take the spared processes too.
type group windows.Handle

// startInGroup starts cmd suspended, so that it has no child before it is in the job.
func startInGroup(cmd *exec.Cmd) (group, error) {
	HideWindow(cmd)
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP
	if environ.IsBatchFile(cmd.Path) {
		line, err := environ.BatchCommandLine(cmd.Args)
		if err != nil {
			return 0, err
		}
		cmd.Path, cmd.SysProcAttr.CmdLine = filepath.Join(os.Getenv("SystemRoot"), "System32", "cmd.exe"), line
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	if err = cmd.Start(); err == nil {
		if err = joinAndResume(job, uint32(cmd.Process.Pid)); err != nil {
			err = errors.Join(err, cmd.Process.Kill(), cmd.Process.Release())
		}
	}
	if err != nil {
		group(job).close()
		return 0, err
	}
	return group(job), nil
}

func joinAndResume(job windows.Handle, pid uint32) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, pid)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	if err := windows.AssignProcessToJobObject(job, process); err != nil {
		return err
	}
	// os/exec closes the handle of the first thread, so it has to be found again.
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(snapshot)
	row := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	for err = windows.Thread32First(snapshot, &row); err == nil && row.OwnerProcessID != pid; {
		err = windows.Thread32Next(snapshot, &row)
	}
	if err != nil {
		return err
	}
	thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, row.ThreadID)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(thread)
	_, err = windows.ResumeThread(thread)
	return err
}

func (g group) contains() func(Process) bool {
	var list struct { // JOBOBJECT_BASIC_PROCESS_ID_LIST
		assigned, listed uint32
		pids             [1024]uintptr
	}
	if g != 0 {
		// On failure the list is short or empty, and parents and marks still find members.
		_ = windows.QueryInformationJobObject(windows.Handle(g), windows.JobObjectBasicProcessIdList,
			uintptr(unsafe.Pointer(&list)), uint32(unsafe.Sizeof(list)), nil)
	}
	return func(p Process) bool { return slices.Contains(list.pids[:list.listed], uintptr(p.PID)) }
}

func (g group) close() {
	if g != 0 {
		_ = windows.CloseHandle(windows.Handle(g))
	}
}

// HideWindow keeps a helper program from opening a console.
func HideWindow(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}

// terminate has no gentler form: a process without a console gets no signals.
func terminate(p Process) { kill(p) }

func kill(p Process) {
	if h, err := windows.OpenProcess(windows.PROCESS_TERMINATE, false, uint32(p.PID)); err == nil {
		defer windows.CloseHandle(h)
		_ = windows.TerminateProcess(h, 1) // the caller checks what is left
	}
}
