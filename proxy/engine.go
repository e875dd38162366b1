// Package proxy is the engine: it keeps MCP servers asleep, wakes them when
// they are called, shares them between sessions, and stops them when idle.
//
// A server is a name and a command. A Session is one client's connection to
// it, and an instance is one running process tree of it. The engine knows no
// transport, menu or file of settings: it takes sessions, Settings and actions,
// and gives snapshots and events.
//
// All state of a server changes inside server.do, under that server's lock,
// and whatever must be written is written after the lock is released. Every
// request becomes a call, and a call that cannot be served yet waits in one
// queue that is tried again, in order, after every change. So nothing needs to
// know what it unblocks, and no wake-up can be missed.
//
// To read it, follow a request: session.go admits it, dispatch.go decides
// between handshake.go and relay.go, and instance.go and recorder.go provide
// the process.
package proxy

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"mcpnap/proxy/cache"
	"mcpnap/proxy/environ"
	"mcpnap/proxy/proctree"
)

// Options are what an Engine needs from its surroundings.
type Options struct {
	Cache cache.Store
	// Start runs a server. It gives up if ctx ends first.
	Start func(ctx context.Context, c Command) (Process, error)
	// OnEvent is told what a user may want to hear. It must not block.
	OnEvent func(Event)
	// Known are the Records of an earlier Engine.
	Known []Record
}

// A Command is what an instance runs.
type Command struct {
	Name    string
	Argv    []string
	Dir     string
	Env     environ.Env
	Spare   []string        // descendants that a stop leaves alone
	Secrets environ.Secrets // to keep out of the log

	// DropLauncher allows running the program that Argv would launch, as it was
	// resolved no earlier than ResolveAfter.
	DropLauncher bool
	ResolveAfter time.Time
}

// A Process is a running server.
type Process interface {
	Stdin() io.Writer
	// Stdout ends when the server does, or when Stop is called.
	Stdout() io.Reader
	// Exit says, once Stdout has ended, how the server did and what it last printed.
	Exit() (status, output string)
	// Log adds a line to the server's log.
	Log(line string)
	// Stop ends the whole tree and returns when it is gone.
	Stop()
	PID() int
	// LauncherDropped reports whether it runs other than as its Command was written.
	LauncherDropped() bool
	// Usage returns the latest measurement, without waiting.
	Usage() proctree.Usage
}

// An Engine serves sessions. Its methods may be called from any goroutine.
type Engine struct {
	options    Options
	changed    chan struct{}
	background sync.WaitGroup

	mu       sync.Mutex // never held while a server's lock is taken
	settings *Settings
	servers  []*server // in order of appearance, so that rows keep their place
	byID     map[string]*server
	closed   bool
}

// New returns an Engine with no process running.
func New(options Options, settings Settings) *Engine {
	e := &Engine{options: options, settings: &settings, changed: make(chan struct{}, 1), byID: map[string]*server{}}
	for _, record := range stillKnown(options.Known) {
		e.add(record)
	}
	return e
}

func (e *Engine) add(record Record) *server {
	s := newServer(e, record)
	e.servers = append(e.servers, s)
	e.byID[record.ID] = s
	return s
}

// serverFor returns the server that r starts, creating it if need be.
func (e *Engine) serverFor(r *Recipe) *server {
	e.mu.Lock()
	defer e.mu.Unlock()
	if s := e.byID[r.id]; s != nil {
		return s
	}
	return e.add(newRecord(r))
}

func (e *Engine) all() []*server {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.servers)
}

// Configure applies new settings to everything, live sessions included.
// Calls to it must not overlap.
func (e *Engine) Configure(settings Settings) {
	e.mu.Lock()
	e.settings = &settings
	e.mu.Unlock()
	for _, s := range e.all() {
		s.do(func() { s.configure(&settings) })
	}
}

// Changed receives after anything that a snapshot shows may have changed,
// other than times and memory. It is meant for one receiver.
func (e *Engine) Changed() <-chan struct{} { return e.changed }

// Close fails every call, ends every process and waits until they are gone.
func (e *Engine) Close() {
	e.mu.Lock()
	e.closed = true
	e.mu.Unlock()
	for _, s := range e.all() {
		s.do(func() {
			s.closed = true
			s.stopAll(s.unavailable())
		})
	}
	e.background.Wait()
}
