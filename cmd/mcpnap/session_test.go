package main

import (
	"io"
	"os"
	"os/exec"
	"sync"

	"mcpnap/proxy/proxytest"
	"mcpnap/proxy/wire"
)

// A session is a client that has started a program as its server.
type session struct {
	*proxytest.Client
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stderr string // the path of a file
	ended  chan struct{}
}

// bridge starts a session behind the bridge, whose arguments end with the name.
func (t *terminal) bridge(argv []string, args ...string) *session {
	return t.connect(bridged(argv, args...)...)
}

func (w *world) bridge(argv []string, args ...string) *session {
	return w.in(".").bridge(argv, args...)
}

func bridged(argv []string, args ...string) []string {
	return append(append(append([]string{program("mcpnap-bridge")}, args...), "--"), argv...)
}

func (t *terminal) connect(argv ...string) *session {
	s := &session{cmd: t.command(argv...), ended: make(chan struct{})}
	stderr, err := os.CreateTemp(t.dir, "stderr")
	must(t, err)
	defer stderr.Close()
	s.cmd.Stderr, s.stderr = stderr, stderr.Name()
	s.stdin, err = s.cmd.StdinPipe()
	must(t, err)
	stdout, err := s.cmd.StdoutPipe()
	must(t, err)
	must(t, s.cmd.Start())

	var writing sync.Mutex
	s.Client = proxytest.NewClient(t.TB, func(line string) {
		writing.Lock()
		defer writing.Unlock()
		_ = wire.WriteLine(s.stdin, line) // the answer will be missed
	})
	go func() {
		defer close(s.ended)
		for lines := wire.NewReader(stdout); ; {
			line, err := lines.Line()
			if err != nil || lines.Unfinished() {
				_ = s.cmd.Wait()
				return
			}
			s.Deliver(line)
		}
	}()
	t.Cleanup(s.close)
	return s
}

// greeted makes the legacy handshake.
func (s *session) greeted() *session {
	s.Initialize()
	return s
}

func (s *session) close() {
	_ = s.stdin.Close()
	<-s.ended
}
