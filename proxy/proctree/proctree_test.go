//go:build unix

package proctree

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestMain lets a script start this binary in a role. The system's own programs
// would not do, as macOS hides their environment.
func TestMain(m *testing.M) {
	switch os.Args[min(1, len(os.Args)-1)] {
	case "stubborn": // in a session of its own, and deaf to SIGTERM
		_, _ = syscall.Setsid()
		signal.Ignore(syscall.SIGTERM)
		fmt.Println(os.Getpid())
		time.Sleep(10 * time.Minute)
	case "parent":
		child := exec.Command("sleep", "600")
		if child.Start() == nil {
			fmt.Println(child.Process.Pid)
			_ = child.Wait()
		}
	default:
		m.Run()
	}
}

// start runs a script that prints n pids, and returns those processes.
func start(t *testing.T, tracker *Tracker, script string, n int, spare ...string) (*Tree, []Process) {
	t.Helper()
	self, _ := os.Executable()
	tree, err := tracker.Start(Command{Path: "/bin/sh", Args: []string{"-c", script, self}, Env: os.Environ(), Spare: spare})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { tree.Stderr().Close() })
	t.Cleanup(tree.Stop)
	out := bufio.NewReader(tree.Stdout())
	started := make([]Process, n)
	for i := range started {
		var pid int
		if _, err := fmt.Fscanln(out, &pid); err != nil {
			t.Fatal(err)
		}
		p, ok := lookup(pid)
		if !ok {
			t.Fatalf("process %d is not running", pid)
		}
		started[i] = p
		t.Cleanup(func() {
			if p.alive() {
				kill(p)
			}
		})
	}
	return tree, started
}

func wantAlive(t *testing.T, want bool, processes ...Process) {
	t.Helper()
	for _, p := range processes {
		if p.alive() != want {
			t.Errorf("process %d: alive is %v", p.PID, !want)
		}
	}
}

func TestStopEndsEveryDescendant(t *testing.T) {
	t.Parallel()
	records := t.TempDir()
	tracker := NewTracker(records)
	// A child in its own session, an orphan in its own session, an orphan with no environment, and the root.
	tree, all := start(t, tracker, `trap "" TERM; "$0" stubborn & ("$0" stubborn &); (env -i /bin/sleep 600 & echo $!); echo $$; exec sleep 600`, 4)
	_, bystander := start(t, tracker, `echo $$; exec cat`, 1)

	tracker.mu.Lock()
	tracker.sample()
	tracker.mu.Unlock()
	if usage := tree.Usage(); usage.Processes < 4 || usage.Footprint == 0 {
		t.Errorf("usage %+v, want 4 measured processes", usage)
	}
	tree.Stop()
	wantAlive(t, false, all...)
	wantAlive(t, true, bystander...)
	if left, _ := os.ReadDir(records); len(left) != 1 {
		t.Errorf("records %v, want only the bystander's", left)
	}
}

func TestSparedProcessesKeepTheirSubtrees(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	self, _ := os.Executable()
	for _, name := range []string{"firefox", "Brave Browser", "chromium"} {
		if err := exec.Command("cp", self, filepath.Join(dir, name)).Run(); err != nil {
			t.Fatal(err)
		}
	}
	tracker := NewTracker(t.TempDir())
	for _, c := range []struct {
		command string
		spared  bool
	}{
		{`"$0" parent tray-helper`, true},
		{dir + "/firefox parent http://localhost/dashboard", true},
		{dir + `/Brave\ Browser parent`, true},
		{dir + "/chromium parent --remote-debugging-pipe", false},
	} {
		// The pattern is split so that the root's own command line lacks it.
		tree, child := start(t, tracker, strings.Replace(c.command, "tray-", `tray""-`, 1)+" & read x", 1, "tray-helper")
		tree.Stop()
		wantAlive(t, c.spared, child...)
	}
}

func TestNextTrackerEndsOnlyWhatWasLeft(t *testing.T) {
	t.Parallel()
	crashed := NewTracker(t.TempDir())
	tree, left := start(t, crashed, `("$0" stubborn &); exec "$0" stubborn`, 2)

	// A stranger now has the pid of a recorded member, with a later start time.
	stranger := exec.CommandContext(t.Context(), "sleep", "600")
	if err := stranger.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = stranger.Wait() })
	reused, _ := lookup(stranger.Process.Pid)
	records := t.TempDir()
	data, _ := json.Marshal(record{Version: 1, Boot: bootID(), Members: map[int]int64{reused.PID: reused.started - 1}})
	if err := os.WriteFile(filepath.Join(records, tree.mark+".json"), data, 0o600); err != nil {
		t.Fatal(err)
	}

	NewTracker(records).AwaitRecovery()
	wantAlive(t, false, left...)
	wantAlive(t, true, reused)
}

func TestContainerIsStoppedByID(t *testing.T) {
	t.Parallel()
	docker := filepath.Join(t.TempDir(), "docker")
	script := `#!/bin/sh
[ "$3" = stop ] && { echo "$@" > "$0.stopped"; exit; }
[ "$4" = --cidfile ] && [ ! -e "$5" ] && printf c0ffee > "$5" && echo up && exec sleep 600`
	if err := os.WriteFile(docker, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	tracker := NewTracker(t.TempDir())
	tree, err := tracker.Start(Command{Path: docker, Args: strings.Fields("--context lab run -i --rm image"), Env: os.Environ()})
	if err != nil {
		t.Fatal(err)
	}
	defer tree.Stderr().Close()
	defer tree.Stop()
	if _, err := io.ReadFull(tree.Stdout(), make([]byte, 3)); err != nil {
		t.Fatal(err)
	}
	if tracker.Refresh(); tree.Usage().Footprint != 0 {
		t.Errorf("the CLI's memory is shown as the server's: %+v", tree.Usage())
	}
	tree.Stop()
	if got, _ := os.ReadFile(docker + ".stopped"); string(got) != "--context lab stop -t 3 c0ffee\n" {
		t.Errorf("docker was told %q", got)
	}
}
