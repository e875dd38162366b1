// Package httpfront serves the servers defined in the settings over Streamable
// HTTP, at /NAME/mcp, with no process per client.
//
// A legacy client gets an engine session that is known by Mcp-Session-Id. What
// it has established is kept on disk, so the id works after the session has
// been let go or the app has restarted. In the modern era nothing outlives a
// request, and each request is an engine session of its own.
package httpfront

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"mcpnap/proxy"
	"mcpnap/proxy/environ"
	"mcpnap/proxy/wire"
)

// Settings say what to serve.
type Settings struct {
	Listen  string
	Token   string // empty if none is required
	Servers []proxy.Launch
}

// A Front is the HTTP listener and its sessions.
type Front struct {
	engine   *proxy.Engine
	path     func() string
	sessions *sessions

	mu        sync.Mutex
	token     string
	endpoints map[string]*endpoint
	server    *http.Server // nil unless it listens
}

// New returns a Front that keeps its sessions in the folder store, and starts
// servers with the PATH that path returns. It listens once it is configured.
func New(engine *proxy.Engine, store string, path func() string) *Front {
	return &Front{engine: engine, path: path, sessions: newSessions(engine, store)}
}

// Configure applies settings. It listens only if there is a server to serve.
func (f *Front) Configure(settings Settings) error {
	f.mu.Lock()
	old := f.endpoints
	f.token, f.endpoints = settings.Token, map[string]*endpoint{}
	for _, l := range settings.Servers {
		if e := old[l.Name]; e != nil && e.runs(l) {
			f.endpoints[l.Name] = e
			delete(old, l.Name)
		} else {
			f.endpoints[l.Name] = &endpoint{launch: l, path: f.path}
		}
	}
	previous := f.server
	wanted := len(settings.Servers) > 0
	if previous != nil && (!wanted || previous.Addr != settings.Listen) {
		f.server = nil
	}
	current := f.server
	f.mu.Unlock()

	for _, e := range old {
		f.sessions.releaseAll(e)
	}
	if previous != current {
		_ = previous.Close()
	}
	if wanted && current == nil {
		return f.listen(settings.Listen)
	}
	return nil
}

func (f *Front) listen(address string) error {
	listener, err := net.Listen("tcp", address)
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("cannot listen on %s: %w", address, cause.Err)
	}
	server := &http.Server{
		Addr: address, Handler: f, ReadTimeout: bodyPatience, IdleTimeout: goneAfter,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	f.mu.Lock()
	f.server = server
	f.mu.Unlock()
	go func() { _ = server.Serve(listener) }() // it ends only by Close
	return nil
}

// Address returns where the Front listens, or "".
func (f *Front) Address() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.server == nil {
		return ""
	}
	return f.server.Addr
}

// Close stops listening. Session ids stay valid for the next Front.
func (f *Front) Close() {
	_ = f.Configure(Settings{}) // it only fails to listen
	f.sessions.saves.Wait()
}

// URL returns the address of a server.
func URL(listen, name string) string { return "http://" + listen + "/" + url.PathEscape(name) + "/mcp" }

func (f *Front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, isEndpoint := strings.CutSuffix(strings.TrimSuffix(strings.TrimPrefix(r.URL.Path, "/"), "/"), "/mcp")
	f.mu.Lock()
	token, e := f.token, f.endpoints[name]
	f.mu.Unlock()
	switch {
	case !admit(w, r, token):
	case e == nil || !isEndpoint:
		refuse(w, http.StatusNotFound, fmt.Sprintf("no server is defined at %q; see: mcpnap add", r.URL.Path))
	case r.Method == http.MethodPost:
		f.post(w, r, e)
	case r.Method == http.MethodGet && r.Header.Get(sessionHeader) != "":
		f.get(w, r, e)
	case r.Method == http.MethodDelete && r.Header.Get(sessionHeader) != "":
		f.delete(w, r, e)
	default:
		w.Header().Set("Allow", "POST")
		refuse(w, http.StatusMethodNotAllowed, "use POST, or GET or DELETE with an "+sessionHeader)
	}
}

func (f *Front) post(w http.ResponseWriter, r *http.Request, e *endpoint) {
	body, ok := readBody(w, r)
	if !ok {
		return
	}
	_, isBatch := wire.Batch(body)
	switch m, err := wire.Parse(body); {
	case err != nil && (!isBatch || isModern(r, m)):
		respond(w, http.StatusBadRequest, wire.Rejection(m, err))
	case isModern(r, m):
		f.postModern(w, r, e, m)
	default:
		f.postLegacy(w, r, e, m, isBatch)
	}
}

// An endpoint is one defined server.
type endpoint struct {
	launch proxy.Launch
	path   func() string

	mu       sync.Mutex
	prepared *proxy.Recipe
	at       time.Time
}

func (e *endpoint) runs(l proxy.Launch) bool {
	return e.launch.ID() == l.ID() && e.launch.Dir == l.Dir && len(environ.Differences(e.launch.Env, l.Env)) == 0
}

// recipeLife spares a burst of requests the file system, and still notices an updated program.
const recipeLife = 5 * time.Second

func (e *endpoint) recipe() *proxy.Recipe {
	e.mu.Lock()
	recipe, fresh := e.prepared, time.Since(e.at) < recipeLife
	e.mu.Unlock()
	if fresh {
		return recipe
	}
	recipe = proxy.Prepare(e.launch.WithPath(e.path()))
	e.mu.Lock()
	defer e.mu.Unlock()
	e.prepared, e.at = recipe, time.Now()
	return recipe
}
