package link

import (
	"net"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

func dial(path string) (Conn, error) { return net.Dial("unix", path) }

// Detach takes cmd away from our console and its Ctrl-C. The job in which Node
// keeps its children lets their own children out without being asked.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}
