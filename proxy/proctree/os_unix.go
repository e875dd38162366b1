//go:build unix

package proctree

import (
	"os/exec"
	"syscall"
)

// A group is the id of the root's process group. It finds a child that cleared
// its environment and lost its parent between two scans. The kernel gives the
// number to no other process while the group has a member.
type group int

// startInGroup starts cmd in a session of its own, out of reach of the
// terminal that the app may have.
func startInGroup(cmd *exec.Cmd) (group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	return group(cmd.Process.Pid), nil
}

func (g group) contains() func(Process) bool {
	return func(p Process) bool { return g != 0 && p.group == int(g) }
}

func (group) close() {}

// HideWindow keeps a helper program from opening a console, which only Windows does.
func HideWindow(*exec.Cmd) {}

// A signal fails only if the process has just ended or is another user's,
// and the caller checks what is left.

func terminate(p Process) { _ = syscall.Kill(p.PID, syscall.SIGTERM) }
func kill(p Process)      { _ = syscall.Kill(p.PID, syscall.SIGKILL) }
