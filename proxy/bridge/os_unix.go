//go:build unix

package bridge

import (
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

// UseOneProcessor starts the program again under GOMAXPROCS, in the same
// process. By the time that main could set it, the runtime has given each
// processor threads and pages of its own: a third of a bridge's memory on ten.
func UseOneProcessor() {
	const ours = "01" // spelled as no user would, since servers must not inherit it
	if value, isSet := os.LookupEnv("GOMAXPROCS"); value == ours {
		_ = os.Unsetenv("GOMAXPROCS")
	} else if self, err := os.Executable(); err == nil && !isSet {
		_ = syscall.Exec(self, os.Args, append(os.Environ(), "GOMAXPROCS="+ours)) // failing costs only that memory
	}
	runtime.GOMAXPROCS(1)
}

// standardStreams hands the client's pipes to the runtime's poller, so that one
// thread serves both directions. A terminal is shared with a shell, and stays as it is.
func standardStreams() (io.Reader, io.Writer) { return polled(os.Stdin), polled(os.Stdout) }

func polled(f *os.File) *os.File {
	if f.SetDeadline(time.Time{}) == nil { // it came non-blocking, and the poller takes it only once
		return f
	}
	info, err := f.Stat()
	if fd := f.Fd(); err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0 && syscall.SetNonblock(int(fd), true) == nil {
		return os.NewFile(fd, f.Name())
	}
	return f
}

// runDirectly becomes the server, and returns only if it cannot.
func runDirectly(argv []string) (status int, err error) {
	path, err := exec.LookPath(argv[0])
	if err == nil {
		err = syscall.Exec(path, argv, os.Environ())
	}
	return 127, err
}
