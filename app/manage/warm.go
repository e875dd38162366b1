package manage

import (
	"cmp"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"mcpnap/app/clients"
	"mcpnap/app/control"
	"mcpnap/proxy"
	"mcpnap/proxy/cache"
)

// warmAtOnce keeps ten heavy servers from starting together.
const warmAtOnce = 2

// A Warming fills the cache of one server for one client.
type Warming struct {
	Request control.Request
	Client  string
	Err     error // if it cannot be tried

	greetings []proxy.Greeting // Request is made once with each
}

// Warmings returns what would fill the caches of the named servers, or of all
// that are managed. Each imitates the client that owns the entry.
func (m Manager) Warmings(names []string) (warmings []Warming) {
	chosen := func(name string) bool { return len(names) == 0 || slices.Contains(names, name) }
	seen := map[string]bool{}
	for _, e := range m.Survey().Entries {
		if e.Bridge == "" || e.Disabled || !e.Approved || !chosen(e.Name) {
			continue
		}
		l, err := e.Launch(m.Env, m.Dir)
		if key := cache.Digest(l.ID(), l.Dir, e.File.Client.ID, cache.Digest(slices.Sorted(slices.Values(l.Env))...)); !seen[key] {
			seen[key] = true
			request := control.Request{Action: control.Warm, Server: l.Name, Launch: l}
			warmings = append(warmings, Warming{request, e.File.Client.Name, err, e.File.Client.Greetings})
		}
	}
	c, _ := m.Config.Load() // the app reports a broken file
	for _, s := range c.Defined {
		if chosen(s.Name) {
			warmings = append(warmings, Warming{control.Request{Action: control.Warm, Server: s.Name}, "HTTP", nil, clients.Own.Greetings})
		}
	}
	return warmings
}

// Warm has ask carry out each warming, and tells done of each in turn.
func Warm(warmings []Warming, ask func(control.Request) (control.Response, error), done func(w Warming, tools string)) {
	var group errgroup.Group
	var turn sync.Mutex
	group.SetLimit(warmAtOnce)
	for _, w := range warmings {
		group.Go(func() error {
			var tools string
			for _, greeting := range w.greetings {
				if w.Err != nil {
					break
				}
				var response control.Response
				w.Request.Greeting = greeting
				response, w.Err = ask(w.Request)
				tools = cmp.Or(tools, response.Result)
			}
			turn.Lock()
			defer turn.Unlock()
			done(w, tools)
			return nil
		})
	}
	_ = group.Wait() // each outcome has gone to done
}

// Entry returns the entry of that name that a client in the current folder
// would use, among those that the user has approved. A command, with secrets
// masked, tells namesakes apart.
func (m Manager) Entry(name string, command []string) (found clients.Entry, ok bool) {
	for _, e := range m.Survey().Entries {
		isHere := e.Project != "" && m.Dir != "" && clients.ProjectKey(e.Project) == clients.ProjectKey(m.Dir)
		if e.Answers(name) && e.Bridge != "" && e.Approved && (command == nil || e.Runs(command)) && (!ok || isHere) {
			found, ok = e, true
		}
	}
	return found, ok
}
