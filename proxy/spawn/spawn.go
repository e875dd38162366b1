// Package spawn gives the engine real processes: it finds a command on its
// session's PATH, starts it as a tracked tree, and keeps the server's log.
package spawn

import (
	"context"
	"fmt"
	"os"
	"strings"

	"mcpnap/proxy"
	"mcpnap/proxy/environ"
	"mcpnap/proxy/home"
	"mcpnap/proxy/proctree"
)

// A Spawner starts servers.
type Spawner struct {
	tracker *proctree.Tracker
	logs    *logs
}

// New returns a Spawner that logs in dir.
func New(dir home.Dir, tracker *proctree.Tracker) *Spawner {
	return &Spawner{tracker: tracker, logs: newLogs(dir)}
}

// Start runs c. It is the engine's Options.Start.
func (s *Spawner) Start(_ context.Context, c proxy.Command) (proxy.Process, error) {
	log := s.logs.open(c.Name, c.Secrets)
	tree, err := s.startTree(c)
	if err != nil {
		log.note("cannot start: " + err.Error())
		log.close()
		return nil, err
	}
	log.note(fmt.Sprintf("started process %d in %s: %s", tree.PID(), c.Dir, strings.Join(environ.Redact(c.Argv), " ")))
	return watch(tree, log), nil
}

func (s *Spawner) startTree(c proxy.Command) (*proctree.Tree, error) {
	// exec would report a missing folder as a missing program.
	if _, err := os.Stat(c.Dir); err != nil {
		return nil, fmt.Errorf("its folder is gone: %w", err)
	}
	path, err := c.Env.LookPath(c.Argv[0], c.Dir)
	if err != nil {
		return nil, err
	}
	return s.tracker.Start(proctree.Command{Path: path, Args: c.Argv[1:], Dir: c.Dir, Env: c.Env, Spare: c.Spare})
}
