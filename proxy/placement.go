package proxy

import (
	"slices"

	"mcpnap/proxy/cache"
	"mcpnap/proxy/catalog"
	"mcpnap/proxy/environ"
)

// A placement is where and how a Recipe runs under given settings. It is immutable.
type placement struct {
	settings *Settings
	mode     Mode
	reason   string
	command  Command
	compared environ.Env // the part of the environment that must be equal for sharing
	family   string      // equal for sessions whose processes would be started alike
}

// defaultMode returns the mode of a server for which the user has set none, and why.
func defaultMode(l Launch, facts catalog.Facts) (Mode, string) {
	switch {
	case l.Mode != "":
		return l.Mode, "set by --mode"
	case facts.Known():
		return Mode(facts.Mode), facts.Reason
	case l.Defined:
		return Shared, "defined in the settings"
	}
	return Isolated, "not known to be safe to share"
}

const reasonChosen = "your setting"

// Mode returns the mode that r has under a server's own settings, and why.
func (r *Recipe) Mode(own ServerSettings) (Mode, string) {
	mode, reason := defaultMode(r.launch, r.facts)
	if own.Mode != "" {
		mode, reason = own.Mode, reasonChosen
	}
	switch {
	case mode == Shared && r.relative:
		return Project, "its command is relative to the folder"
	case mode == Project && r.launch.Defined:
		return Isolated, "per project, and HTTP clients have no folder"
	}
	return mode, reason
}

func (r *Recipe) place(settings *Settings) *placement {
	if p := r.placed.Load(); p != nil && p.settings == settings {
		return p
	}
	l, own := r.launch, settings.Servers[r.launch.Name]
	p := &placement{settings: settings}
	p.mode, p.reason = r.Mode(own)
	p.command = Command{
		Name: l.Name, Argv: slices.Concat(l.Argv, own.ExtraArgs), Dir: l.Dir, Env: l.Env,
		Spare: slices.Concat(r.facts.Spare, own.Spare),
	}
	p.command.Secrets = environ.FindSecrets(p.command.Argv, l.Env, l.Declared)

	declared := func(name string) bool { return slices.Contains(l.Declared, name) }
	ignored := func(name string) bool {
		return environ.Match(settings.IgnoreEnv, name) || environ.Match(own.IgnoreEnv, name)
	}
	meaningful := l.Env.Keep(func(name string) bool {
		// A process cannot do without PATH or HOME, even if they are not to be compared.
		return declared(name) || name == "PATH" || name == "HOME" ||
			!environ.IsNoise(name) && !ignored(name) && (p.mode != Shared || name != "CLAUDE_PROJECT_DIR")
	})
	p.compared = meaningful.With("PATH", r.path).Keep(func(name string) bool {
		return declared(name) || !ignored(name) && (r.facts.Reads == nil || environ.Match(r.facts.Reads, name))
	})
	slices.Sort(p.compared)

	if p.mode == Shared {
		p.command.Dir = r.home
	}
	if p.mode != Isolated {
		p.command.Env = meaningful
	}
	p.family = cache.Digest(string(p.mode), p.command.Dir, cache.Digest(p.command.Argv...), cache.Digest(p.compared...))
	r.placed.Store(p)
	return p
}

// cacheKey returns the key of the handshake that a process placed at p gives
// to a client with the given protocol.
func (r *Recipe) cacheKey(p *placement, protocol string) cache.Key {
	var declared, credentials []string
	for name, value := range p.compared.All {
		if slices.Contains(r.launch.Declared, name) {
			declared = append(declared, name, value)
		} else if environ.HoldsSecret(name, value) {
			credentials = append(credentials, name, value)
		}
	}
	dir := ""
	if p.mode == Project || r.relative {
		dir = r.launch.Dir
	}
	return cache.Key{
		Recipe:      cache.Digest(cache.Digest(p.command.Argv...), protocol, cache.Digest(declared...), cache.Digest(r.scripts...), dir),
		Path:        cache.Digest(p.compared.Get("PATH")),
		Program:     cache.Digest(r.program),
		Build:       cache.Digest(r.build),
		Credentials: cache.Digest(credentials...),
	}
}
