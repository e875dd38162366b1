package proctree

import (
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"maps"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcpnap/proxy/environ"
)

const (
	eofGrace  = 2 * time.Second // to exit after stdin closes
	termGrace = 3 * time.Second // to exit after SIGTERM
	killGrace = 5 * time.Second // for the kernel to finish
)

// A Command is a program to run as the root of a tree.
type Command struct {
	Path  string // absolute
	Args  []string
	Dir   string
	Env   environ.Env
	Spare []string // patterns for descendants to leave alone
}

// A Tree is a process and its descendants.
type Tree struct {
	tracker   *Tracker
	mark      string
	spare     []string
	born      time.Time
	container *container // if the root is only a client of a container engine

	// These are zero in a tree recovered from its record.
	pid                   int
	group                 group
	stdin, stdout, stderr *os.File
	exited                chan struct{}
	exit                  string // set before exited is closed

	since           int64 // no member is older
	members, spared map[int]Process
	usage           atomic.Pointer[Usage]
	stop            sync.Once
}

// Start runs c. It first waits for the trees of an earlier Tracker to end, as
// they may hold locks and ports that the new one needs.
func (t *Tracker) Start(c Command) (*Tree, error) {
	t.AwaitRecovery()
	tr := &Tree{tracker: t, mark: rand.Text(), spare: c.Spare, born: time.Now(), exited: make(chan struct{})}
	tr.container = adoptContainer(&c, tr.recordPath()+".cid")
	cmd := &exec.Cmd{Path: c.Path, Args: append([]string{c.Path}, c.Args...), Dir: c.Dir, Env: c.Env.With(markVariable, tr.mark)}

	stdin, ours0, err0 := os.Pipe()
	ours1, stdout, err1 := os.Pipe()
	ours2, stderr, err2 := os.Pipe()
	defer closeAll(stdin, stdout, stderr)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	tr.stdin, tr.stdout, tr.stderr = ours0, ours1, ours2

	err := errors.Join(err0, err1, err2)
	if err == nil {
		tr.writeRecord() // the mark alone finds the tree, should we die before the next line ends
		tr.group, err = startInGroup(cmd)
	}
	if err != nil {
		closeAll(tr.stdin, tr.stdout, tr.stderr)
		tr.removeRecord()
		return nil, err
	}
	tr.pid = cmd.Process.Pid
	root, alive := lookup(tr.pid)
	if tr.since = root.started; alive {
		tr.members = map[int]Process{tr.pid: root}
		tr.writeRecord()
	}
	go func() {
		_ = cmd.Wait() // the state says how it ended
		tr.exit = cmd.ProcessState.String()
		close(tr.exited)
	}()
	t.add(tr)
	return tr, nil
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close() // a nil or closed file only returns an error
	}
}

// PID returns the id of the root process.
func (tr *Tree) PID() int { return tr.pid }

// Stdin returns the root's standard input.
func (tr *Tree) Stdin() io.Writer { return tr.stdin }

// Stdout returns the root's standard output. Stop closes it.
func (tr *Tree) Stdout() io.Reader { return tr.stdout }

// CloseStdout ends reads of Stdout, even if a descendant still holds the pipe.
func (tr *Tree) CloseStdout() { closeAll(tr.stdout) }

// Stderr returns the tree's standard error, for the caller to drain and close.
// It outlives Stop, since a spared process would die of a broken pipe.
func (tr *Tree) Stderr() io.ReadCloser { return tr.stderr }

// Wait returns how the root ended, such as "exit status 1", once it has.
func (tr *Tree) Wait() string {
	<-tr.exited
	return tr.exit
}

// Usage returns the latest sample, without waiting.
func (tr *Tree) Usage() Usage {
	if usage := tr.usage.Load(); usage != nil {
		return *usage
	}
	return Usage{Processes: 1}
}

// Stop ends every member, politely first, and returns when they are gone.
func (tr *Tree) Stop() {
	tr.stop.Do(func() {
		tr.rescan() // while the root lives to show who its children are
		closeAll(tr.stdin)
		tr.await(eofGrace, nil)
		tr.container.stop()
		if !tr.await(termGrace, terminate) && !tr.await(killGrace, kill) {
			slog.Error("processes outlived SIGKILL", "root", tr.pid)
		} else {
			tr.removeRecord()
		}
		tr.tracker.remove(tr)
		tr.group.close()
		tr.CloseStdout()
	})
}

// await signals each member once, including any that appear meanwhile, and
// reports whether the tree emptied within limit.
func (tr *Tree) await(limit time.Duration, signal func(Process)) bool {
	deadline := time.Now().Add(limit)
	for {
		members := tr.rescan()
		if len(members) == 0 || time.Now().After(deadline) {
			return len(members) == 0
		}
		for _, p := range members {
			if signal != nil && p.alive() {
				signal(p)
			}
		}
		// Other people's children cannot be waited for, only polled.
		for pause := time.Millisecond; slices.ContainsFunc(members, Process.alive); pause = min(2*pause, 50*time.Millisecond) {
			if time.Now().After(deadline) {
				return false
			}
			time.Sleep(pause)
		}
	}
}

func (tr *Tree) rescan() []Process {
	tr.tracker.mu.Lock()
	defer tr.tracker.mu.Unlock()
	tr.tracker.scan()
	return slices.Collect(maps.Values(tr.members))
}
