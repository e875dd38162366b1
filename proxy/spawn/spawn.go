// Package spawn gives the engine real processes: it finds a command on its
// session's PATH, starts it as a tracked tree, and keeps the server's log.
// A server that npx would launch runs without it, once npx has said what to run.
package spawn

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	"mcpnap/proxy"
	"mcpnap/proxy/environ"
	"mcpnap/proxy/home"
	"mcpnap/proxy/proctree"
)

// A Spawner starts servers.
type Spawner struct {
	tracker *proctree.Tracker
	logs    *logs

	resolutions string   // the folder that holds them
	installs    sync.Map // a turn per package specifier, as a channel of one
}

// New returns a Spawner that logs in dir.
func New(dir home.Dir, tracker *proctree.Tracker) *Spawner {
	return &Spawner{tracker: tracker, logs: newLogs(dir), resolutions: dir.Path("cache", "npx")}
}

// Start runs c. It is the engine's Options.Start.
func (s *Spawner) Start(ctx context.Context, c proxy.Command) (proxy.Process, error) {
	log := s.logs.open(c.Name, c.Secrets)
	if call, ok := parseNpx(c.Argv); ok && c.DropLauncher {
		direct, err := s.withoutNpx(ctx, c, call, log)
		if err == nil {
			var p *process
			if p, err = s.start(direct, log, true); err == nil {
				return p, nil
			}
		}
		log.note("keeping npx: " + err.Error())
	}
	err := ctx.Err()
	if err == nil {
		var p *process
		if p, err = s.start(c, log, false); err == nil {
			return p, nil
		}
	}
	log.note("cannot start: " + err.Error())
	log.close()
	return nil, err
}

func (s *Spawner) start(c proxy.Command, log *log, direct bool) (*process, error) {
	tree, err := s.startTree(c)
	if err != nil {
		return nil, err
	}
	log.note(fmt.Sprintf("started process %d in %s: %s", tree.PID(), c.Dir, strings.Join(environ.Redact(c.Argv), " ")))
	return watch(tree, log, direct), nil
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
