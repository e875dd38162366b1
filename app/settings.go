package app

import (
	"log/slog"
	"maps"
	"slices"
	"sync"

	"mcpnap/app/config"
	"mcpnap/proxy"
	"mcpnap/proxy/environ"
	"mcpnap/proxy/httpfront"
)

// settings are the last good ones, and what is wrong with the file or the port.
type settings struct {
	reloading sync.Mutex // orders whole reloads
	closed    bool

	mu        sync.Mutex
	current   config.Config
	loadErr   error
	listenErr error
}

func (a *app) config() config.Config {
	a.settings.mu.Lock()
	defer a.settings.mu.Unlock()
	return a.settings.current
}

func (s *settings) problems() (problems []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, err := range []error{s.loadErr, s.listenErr} {
		if err != nil {
			problems = append(problems, err.Error())
		}
	}
	return append(problems, s.current.Warnings...)
}

// reload applies the file as it now is. A bad one leaves the settings as they were.
func (a *app) reload() {
	s := &a.settings
	s.reloading.Lock()
	defer s.reloading.Unlock()
	if s.closed {
		return
	}
	c, loadErr := a.Config.Load()
	if loadErr != nil {
		c = a.config()
	}
	a.notifier.Enable(c.Notifications)
	a.engine.Configure(c.Engine)
	listenErr := a.serveDefined(c)

	before := s.problems()
	s.mu.Lock()
	s.current, s.loadErr, s.listenErr = c, loadErr, listenErr
	s.mu.Unlock()
	for _, problem := range s.problems() {
		if !slices.Contains(before, problem) {
			slog.Warn(problem)
		}
	}
	a.touch()
}

// retryListening takes the port once whoever had it lets go.
func (a *app) retryListening() {
	a.settings.mu.Lock()
	failed := a.settings.listenErr != nil
	a.settings.mu.Unlock()
	if failed {
		a.reload()
	}
}

// closeFront stops HTTP for good.
func (a *app) closeFront() {
	a.settings.reloading.Lock()
	defer a.settings.reloading.Unlock()
	a.settings.closed = true
	a.front.Close()
}

// serveDefined lists and serves the servers that have a command, and no others.
func (a *app) serveDefined(c config.Config) (err error) {
	front := httpfront.Settings{Listen: c.Listen}
	for _, s := range c.Defined {
		front.Servers = append(front.Servers, a.definedLaunch(s))
		a.engine.Register(proxy.Prepare(a.definedLaunch(s)))
	}
	for _, r := range a.engine.Records() {
		if r.Defined && !r.Removed && !slices.ContainsFunc(front.Servers, func(l proxy.Launch) bool { return l.ID() == r.ID }) {
			_ = a.engine.SetRemoved(r.ID, true) // the id is the engine's own
		}
	}
	if c.RequireToken && len(c.Defined) > 0 {
		if front.Token, err = config.Token(a.Home); err != nil {
			a.front.Close()
			return err
		}
	}
	return a.front.Configure(front)
}

func (a *app) definedLaunch(s config.Server) proxy.Launch {
	env := a.manager.Env
	l := proxy.Launch{Name: s.Name, Argv: s.Argv, Dir: environ.Abs(s.Dir, env.Home()), Declared: slices.Sorted(maps.Keys(s.Env)), Defined: true}
	for _, name := range l.Declared {
		env = env.With(name, s.Env[name])
	}
	l.Env = env
	return l
}
