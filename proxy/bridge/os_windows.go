package bridge

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"

	"mcpnap/proxy/environ"
)

// UseOneProcessor saves the threads and pages that each further one would get.
func UseOneProcessor() { runtime.GOMAXPROCS(1) }

func standardStreams() (io.Reader, io.Writer) { return os.Stdin, os.Stdout }

// runDirectly runs the server on our streams, as Windows has no exec.
func runDirectly(argv []string) (status int, err error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if cmd.Args[0] = cmd.Path; environ.IsBatchFile(cmd.Path) {
		line, err := environ.BatchCommandLine(cmd.Args)
		if err != nil {
			return 127, err
		}
		cmd.Path, cmd.SysProcAttr = filepath.Join(os.Getenv("SystemRoot"), "System32", "cmd.exe"), &syscall.SysProcAttr{CmdLine: line}
	}
	err = cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); exited || err == nil {
		return cmd.ProcessState.ExitCode(), nil
	}
	return 127, err
}
