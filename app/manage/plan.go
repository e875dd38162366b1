package manage

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpnap/app/clients"
	"mcpnap/app/config"
	"mcpnap/proxy"
	"mcpnap/proxy/catalog"
	"mcpnap/proxy/httpfront"
	"mcpnap/proxy/wire"
)

// A Kind is what import does with an entry.
type Kind int

// The kinds. Those from Wrap on change a file.
const (
	Leave     Kind = iota
	Managed        // already
	Wrap           // in place
	Shadow         // by a wrapped copy in Claude Code's local scope
	Adopt          // from an mmux file, to be served over HTTP
	Authorize      // an entry that points at an adopted server, with our token
)

// A Step is the plan for one entry.
type Step struct {
	Entry clients.Entry
	Kind  Kind
	Why   string // it is left, or gets the token

	// These are set if it has a command.
	Launch   proxy.Launch
	Reason   string // for its mode
	Mode     proxy.Mode
	IdleStop time.Duration
	Facts    catalog.Facts
	// Outdated marks a Shadow that replaces one whose original has changed.
	Outdated bool
}

// A Plan is what an import would do.
type Plan struct {
	Steps []Step
	Files []clients.Outcome

	listen string // where the adopted servers are expected
}

// Changes returns the steps that would change a file.
func (p Plan) Changes() []Step {
	return slices.DeleteFunc(slices.Clone(p.Steps), func(s Step) bool { return s.Kind < Wrap })
}

type planner struct {
	Manager
	config  config.Config
	ledger  *ledger
	entries []clients.Entry
	inPlace bool
	listen  string
	tracked map[string]bool
}

// Plan works out an import, and changes nothing. With inPlace, files that git
// tracks are edited like any other.
func (m Manager) Plan(named []string, inPlace bool) (Plan, error) {
	c, configErr := m.Config.Load()
	l, ledgerErr := m.ledger()
	survey := m.Survey(named...)
	p := planner{m, c, l, survey.Entries, inPlace, c.Listen, map[string]bool{}}
	for _, file := range survey.Files {
		if file.File.Client.Is(clients.Own) && len(c.Defined) == 0 {
			theirs, err := config.File(file.File.Path).Load()
			p.listen, configErr = theirs.Listen, cmp.Or(configErr, err)
		}
	}
	plan := Plan{Files: survey.Files, listen: p.listen}
	for _, e := range survey.Entries {
		step := p.step(e)
		if e.Argv != nil {
			p.describe(&step)
		}
		plan.Steps = append(plan.Steps, step)
	}
	return plan, cmp.Or(configErr, ledgerErr)
}

func (p *planner) step(e clients.Entry) Step {
	step := Step{Entry: e}
	switch _, bridgeErr := os.Stat(e.Bridge); {
	case e.File.Plugin:
		step.Why = "a plugin supplies it"
	case e.Disabled:
		step.Why = "disabled"
	case e.Argv == nil && p.needsToken(e):
		step.Kind, step.Why = Authorize, "it points at mcpnap, so it gets the token"
	case e.Argv == nil && e.URL != "":
		step.Why = "remote"
	case e.Argv == nil:
		step.Why = "it has no command of its own"
	case e.File.Client.Is(clients.Own) && p.defines(e.Name), e.Bridge != "" && (bridgeErr == nil || !filepath.IsAbs(e.Bridge)):
		step.Kind = Managed
	case e.File.Client.Is(clients.Own):
		step.Kind = Adopt
	case !e.CanWrap():
		step.Why = "its client would not pass its name to the bridge unchanged"
	case p.mergesWithAnother(e):
		step.Why = "Codex puts its command together from two files"
	case filepath.Base(e.File.Path) == ".mcp.json" && !p.inPlace && p.isTracked(e.File):
		return p.shadow(e)
	case !e.Approved:
		step.Why = notApproved
	case !p.inPlace && p.isTracked(e.File):
		step.Why = "git tracks its file; use --in-place to edit it anyway"
	default:
		step.Kind = Wrap
	}
	return step
}

const notApproved = "not approved in its client; name its file to take it anyway"

func shadowPath(e clients.Entry) []string {
	return []string{"projects", clients.ProjectKey(e.File.Project), "mcpServers", e.Name}
}

func (p *planner) shadow(e clients.Entry) Step {
	file, path := clients.ClaudeFile(p.Env).Path, shadowPath(e)
	folder, _ := filepath.EvalSymlinks(e.File.Project) // it was just read
	isTop := filepath.ToSlash(folder) == path[1]
	i := slices.IndexFunc(p.entries, func(local clients.Entry) bool { return local.File.Path == file && slices.Equal(local.Path, path) })
	ours := p.ledger.addition(file, path)
	switch {
	case i >= 0 && isTop && ours != nil && ours.Digest == digest(p.entries[i].JSON) && ours.Original != digest(e.JSON):
		return Step{Entry: e, Kind: Shadow, Outdated: true}
	case i >= 0:
		return Step{Entry: e, Why: "a local entry shadows it"}
	case !e.Approved:
		return Step{Entry: e, Why: notApproved}
	case !isTop:
		return Step{Entry: e, Why: "git tracks its file, and a shadow would apply to other folders too; use --in-place"}
	}
	return Step{Entry: e, Kind: Shadow}
}

func (p *planner) isTracked(file clients.File) bool {
	if _, asked := p.tracked[file.Path]; !asked {
		p.tracked[file.Path] = file.Tracked()
	}
	return p.tracked[file.Path]
}

// mergesWithAnother reports whether a Codex project sets only one of command and
// args over the user's entry. Wrapping either would then garble the other.
func (p *planner) mergesWithAnother(e clients.Entry) bool {
	var user, partial bool
	for _, other := range p.entries {
		if other.Name == e.Name && filepath.Ext(e.File.Path) == ".toml" && other.File.Client.Is(e.File.Client) {
			fields := wire.ValueOf(other.JSON)
			user = user || other.Project == ""
			partial = partial || other.Project != "" && fields.Get("command").Exists() != fields.Get("args").Exists()
		}
	}
	return user && partial
}

func (p *planner) defines(name string) bool {
	return slices.ContainsFunc(p.config.Defined, func(s config.Server) bool { return s.Name == name })
}

// needsToken is never true of a tracked file, which would publish the token.
func (p *planner) needsToken(e clients.Entry) bool {
	address, err := url.Parse(e.URL)
	if err != nil || !p.config.RequireToken || !httpfront.IsLoopback(address.Hostname()) || !strings.HasSuffix(p.listen, ":"+address.Port()) {
		return false
	}
	name := strings.TrimSuffix(strings.Trim(address.Path, "/"), "/mcp")
	adopted := slices.ContainsFunc(p.entries, func(other clients.Entry) bool { return other.File.Client.Is(clients.Own) && other.Name == name })
	fields := strings.ToLower(e.JSON)
	hasOne := strings.Contains(fields, `"authorization"`) || strings.Contains(fields, `"bearer_token`)
	return (adopted || p.defines(name)) && !hasOne && e.Approved && !p.isTracked(e.File)
}

func (p *planner) describe(step *Step) {
	l, _ := step.Entry.Launch(p.Env, p.Dir) // close enough to be recognised
	l.Defined = step.Entry.File.Client.Is(clients.Own)
	recipe := proxy.Prepare(l)
	step.Launch, step.Facts = l, catalog.Lookup(l.Argv, l.Env)
	step.Mode, step.Reason = recipe.Mode(p.config.Engine.Servers[l.Name])
	step.IdleStop = p.config.Engine.IdleTimeoutFor(l.Name, step.Facts.HoldsState)
}
