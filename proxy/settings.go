package proxy

import (
	"cmp"
	"fmt"
	"time"
)

// A Mode says which sessions may share an instance.
type Mode string

// The modes. The zero Mode leaves the choice to the next source.
const (
	Shared   Mode = "shared"   // one instance for all
	Project  Mode = "project"  // one per folder and set of roots
	Isolated Mode = "isolated" // one per session
)

// Validate refuses text that is neither a mode nor empty.
func (m Mode) Validate() error {
	switch m {
	case "", Shared, Project, Isolated:
		return nil
	}
	return fmt.Errorf("mode %q is not shared, project or isolated", string(m))
}

// Never is the timeout that does not expire.
const Never time.Duration = -1

// Settings are the user's choices. An Engine does not change them.
type Settings struct {
	IdleTimeout   time.Duration
	NotifyAfter   time.Duration
	IgnoreEnv     []string // patterns, added to the built-in noise
	RefuseMethods []string
	DropLauncher  bool
	Servers       map[string]ServerSettings // by name
}

// ServerSettings are the choices for the servers of one name.
type ServerSettings struct {
	Mode        Mode
	IdleTimeout time.Duration // zero for the default
	KeepRunning bool
	Disabled    bool
	ExtraArgs   []string
	IgnoreEnv   []string
	Spare       []string
}

// IdleTimeoutFor returns how long a server may sit idle. One that holds state
// stays unless its own settings say otherwise.
func (s *Settings) IdleTimeoutFor(name string, holdsState bool) time.Duration {
	if holdsState {
		return cmp.Or(s.Servers[name].IdleTimeout, Never)
	}
	return cmp.Or(s.Servers[name].IdleTimeout, s.IdleTimeout)
}

func (s *server) configure(settings *Settings) {
	wasOff := s.unavailable() != ""
	s.settings, s.own = settings, settings.Servers[s.record.Name]
	s.switched(wasOff)
	for _, in := range s.instances {
		in.outdated = in.recipe.place(settings).family != in.key.family
	}
	for _, sess := range s.sessions {
		sess.rebind()
	}
	s.alarmAt(time.Now()) // deadlines may have moved
}

// unavailable says why the server must not run, or returns "".
func (s *server) unavailable() string {
	switch name := s.record.Name; {
	case s.closed:
		return "the app is quitting"
	case s.record.Removed:
		return name + " was removed. To bring it back, choose Undo remove in the menu or run: mcpnap remove --undo"
	case s.own.Disabled:
		return fmt.Sprintf("%s is disabled. To turn it on, tick Enabled in the menu or run: mcpnap set %q enabled=true", name, name)
	}
	return ""
}

// switched follows up on the server being turned on or off.
func (s *server) switched(wasOff bool) {
	why := s.unavailable()
	if (why != "") == wasOff {
		return
	}
	s.stopAll(why)
	s.forgetFailures()
	for _, sess := range s.sessions {
		for _, l := range lists {
			if sess.listed[l.method] {
				sess.announceChange(l)
			}
		}
	}
}
