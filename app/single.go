package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"mcpnap/app/desktop"
	"mcpnap/proxy/home"
	"mcpnap/proxy/link"
)

const (
	// lockPatience covers an app that is still stopping stubborn servers.
	lockPatience = 18 * time.Second
	pollEvery    = 10 * time.Millisecond
	maxStderr    = 1 << 20
)

// ErrRunning says that the home already has an app.
var ErrRunning = errors.New("the app is already running")

func listens(dir home.Dir) bool {
	conn, err := link.Dial(dir)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// lock makes this process the home's app. One that holds the lock and does not
// listen is starting or stopping, so that is waited out.
func lock(ctx context.Context, dir home.Dir) (unlock func(), err error) {
	if err := dir.Create(); err != nil {
		return nil, err
	}
	file := flock.New(dir.Path("app.lock"))
	for deadline := time.Now().Add(lockPatience); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(pollEvery) {
		if locked, err := file.TryLock(); locked || err != nil {
			return func() { _ = file.Close() }, err
		}
		if listens(dir) {
			return nil, ErrRunning
		}
	}
	return nil, fmt.Errorf("another app holds %s and does not answer", file.Path())
}

// Detach starts the app as a process of its own, and returns once it listens.
func Detach(dir home.Dir) error {
	self, err := link.Sibling("mcpnap")
	if err = errors.Join(err, dir.Create()); err != nil {
		return err
	}
	// Only the cause of a failed start, or the trace of a crash, is written here.
	path := dir.Path("stderr.log")
	before, _ := os.ReadFile(path)
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if len(before) > maxStderr {
		before, flags = nil, flags|os.O_TRUNC
	}
	cmd := exec.Command(self)
	cmd.Dir, cmd.Env = filepath.Dir(string(dir)), append(os.Environ(), "MCPNAP_HOME="+string(dir))
	if stderr, err := os.OpenFile(path, flags, 0o600); err == nil {
		defer stderr.Close()
		cmd.Stderr = stderr
	}
	exited := make(chan error, 1)
	if runtime.GOOS != "darwin" || !openBundle(self, dir, path) {
		link.Detach(cmd)
		if err := cmd.Start(); err != nil {
			return err
		}
		go func() { exited <- cmd.Wait() }()
	}
	for limit := time.After(lockPatience + time.Second); !listens(dir); {
		select {
		case err := <-exited:
			if err == nil { // it found another app
				return nil
			}
			after, _ := os.ReadFile(path)
			return fmt.Errorf("the app ended with %w: %s", err, strings.TrimSpace(strings.TrimPrefix(string(after), string(before))))
		case <-limit:
			return errors.New("the app did not begin to listen")
		case <-time.After(pollEvery):
		}
	}
	return nil
}

// openBundle has macOS start the app that self is part of, if any. As our child
// it would have the privacy grants of whichever terminal or client came first,
// and under tmux no menu bar. It fails if nobody is logged in at the screen.
func openBundle(self string, dir home.Dir, stderr string) bool {
	bundle, isBundled := desktop.Bundle(self)
	return isBundled && exec.Command("/usr/bin/open", "-g", "-n", "--stderr", stderr, bundle, "--args", "--home", string(dir)).Run() == nil
}
