package proxy_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"mcpnap/proxy"
	"mcpnap/proxy/cache"
	"mcpnap/proxy/proctree"
	"mcpnap/proxy/proxytest"
	"mcpnap/proxy/wire"
)

type script = proxytest.Script

// A rig is an engine whose servers are goroutines and whose clock is synctest's.
type rig struct {
	*testing.T
	dir      string
	engine   *proxy.Engine
	settings proxy.Settings
	stopTime time.Duration // that a process takes to end

	mu        sync.Mutex
	processes []*process
	events    []proxy.Event
}

func inRig(t *testing.T, test func(r *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, dir: t.TempDir(), settings: proxy.Settings{IdleTimeout: time.Hour, NotifyAfter: 5 * time.Second}}
		r.open(nil)
		defer func() {
			r.engine.Close()
			r.want("processes after Close", r.running(), 0)
			time.Sleep(time.Hour) // for servers that were still starting
		}()
		test(r)
	})
}

func (r *rig) open(known []proxy.Record) {
	r.engine = proxy.New(proxy.Options{Cache: cache.Store(r.path("cache")), Start: r.start, Known: known, OnEvent: func(e proxy.Event) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events = append(r.events, e)
	}}, r.settings)
}

func (r *rig) restart() {
	r.engine.Close()
	r.open(r.engine.Records())
}

func (r *rig) path(name string) string { return filepath.Join(r.dir, name) }

func (r *rig) write(name, text string) string {
	r.Helper()
	r.must(os.MkdirAll(filepath.Dir(r.path(name)), 0o700))
	mode := os.FileMode(0o600)
	if filepath.Base(name) == "server" {
		mode = 0o700
	}
	r.must(os.WriteFile(r.path(name), []byte(text), mode))
	return r.path(name)
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// killed takes the results of a Kill.
func (r *rig) killed(n int, err error) int {
	r.Helper()
	r.must(err)
	return n
}

func (r *rig) want(what string, got, want any) {
	r.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (r *rig) set(own proxy.ServerSettings) {
	r.settings.Servers = map[string]proxy.ServerSettings{"demo": own}
	r.engine.Configure(r.settings)
}

func (r *rig) launch(mode proxy.Mode, flags ...string) proxy.Launch {
	return proxy.Launch{Name: "demo", Argv: append([]string{"server"}, flags...), Dir: r.dir, Env: []string{"HOME=" + r.dir}, Mode: mode}
}

func withEnv(l proxy.Launch, variables ...string) proxy.Launch {
	l.Env = slices.Concat(l.Env, variables)
	return l
}

type client struct {
	*proxytest.Client
	close func()
}

func (r *rig) attach(l proxy.Launch) *client {
	var session *proxy.Session
	c := &client{}
	c.Client = proxytest.NewClient(r, func(line string) {
		session.Receive(line, func(line string, _ bool) {
			if line != "" {
				c.Deliver(line)
			}
		})
	})
	c.Patience = 24 * time.Hour
	session = r.engine.Attach(proxy.Prepare(l), c.Deliver)
	c.close = session.Close
	return c
}

// connect attaches a legacy session and waits until its handshake has had every effect.
func (r *rig) connect(l proxy.Launch) *client {
	r.Helper()
	c := r.attach(l)
	c.Initialize()
	synctest.Wait()
	return c
}

func (r *rig) wantQuiet(c *client) {
	r.Helper()
	synctest.Wait()
	r.want("unread messages", c.Unread(), []string(nil))
}

func (r *rig) status() proxy.ServerStatus {
	synctest.Wait()
	return r.engine.Snapshot()[0]
}

func (r *rig) started() []*process {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.processes)
}

func (r *rig) starts() int { return len(r.started()) }

func (r *rig) running() int {
	return len(slices.DeleteFunc(r.started(), func(p *process) bool { return !p.endedAt().IsZero() }))
}

// heard returns the messages of one method that any process has read.
func (r *rig) heard(method string) (messages []wire.Message) {
	for _, p := range r.started() {
		p.mu.Lock()
		for _, line := range p.heard {
			if m, _ := wire.Parse(line); m.Method == method {
				messages = append(messages, m)
			}
		}
		p.mu.Unlock()
	}
	return messages
}

func (r *rig) texts() (texts []string) {
	for _, m := range r.heard("tools/call") {
		texts = append(texts, m.Params.Get("arguments", "text").String())
	}
	return texts
}

// A process is proxytest's server behind two pipes.
type process struct {
	pid      int
	stopTime time.Duration
	stdin    *io.PipeWriter
	stdout   *io.PipeReader
	born     time.Time

	mu     sync.Mutex
	status int
	log    bytes.Buffer
	heard  []string
	ended  time.Time
}

func (r *rig) start(_ context.Context, c proxy.Command) (proxy.Process, error) {
	if c.Argv[0] == "missing" {
		return nil, errors.New(`command "missing" was not found`)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	p := &process{pid: len(r.processes) + 1, stopTime: r.stopTime, born: time.Now()}
	r.processes = append(r.processes, p)
	server := &proxytest.Server{PID: p.pid, Dir: c.Dir, Env: c.Env, Stderr: p, Heard: func(line string) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.heard = append(p.heard, line)
	}}
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	server.Flags(flags)
	in, stdin := io.Pipe()
	stdout, out := io.Pipe()
	p.stdin, p.stdout = stdin, stdout
	err := flags.Parse(c.Argv[1:])
	go func() {
		status := server.Serve(in, out)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.status = status
		_, _ = in.Close(), out.Close()
	}()
	return p, err
}

func (p *process) Stdin() io.Writer  { return p.stdin }
func (p *process) Stdout() io.Reader { return p.stdout }
func (p *process) PID() int          { return p.pid }
func (p *process) Log(line string)   { fmt.Fprintln(p, line) }

func (p *process) Usage() proctree.Usage {
	return proctree.Usage{Processes: 1, Footprint: 100, RSS: 200}
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.Write(data)
}

func (p *process) Exit() (status, output string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return fmt.Sprint("exit status ", p.status), strings.TrimSpace(p.log.String())
}

func (p *process) Stop() {
	_ = p.stdin.Close()
	time.Sleep(p.stopTime)
	_ = p.stdout.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ended = time.Now()
}

func (p *process) endedAt() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.ended
}

func (p *process) LauncherDropped() bool { return false }
