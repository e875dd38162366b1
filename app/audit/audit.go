// Package audit measures the MCP servers that are running, mcpnap's or not, and
// says what to do about each one that is configured. It changes nothing.
//
// No OS marks a process as an MCP server. One is recognised by running the
// command of a configured entry or a server from the catalog, or by having
// "mcp" in its name and a client for a parent.
package audit

import (
	"cmp"
	"slices"

	"mcpnap/app/manage"
	"mcpnap/proxy"
	"mcpnap/proxy/environ"
	"mcpnap/proxy/proctree"
)

// Input is what an audit goes by, besides the process table.
type Input struct {
	Plan    manage.Plan
	Env     environ.Env
	Records []proxy.Record
	Ours    []proxy.ServerStatus // if the app runs
}

// Usage is the size of some processes.
type Usage struct {
	Processes int    `json:"processes"`
	Footprint uint64 `json:"footprint_bytes"`
	RSS       uint64 `json:"rss_bytes"`
}

func (u *Usage) add(more Usage) {
	u.Processes, u.Footprint, u.RSS = u.Processes+more.Processes, u.Footprint+more.Footprint, u.RSS+more.RSS
}

// A Report is the outcome of an audit. Its lists are sorted by footprint.
type Report struct {
	Total     Usage     `json:"total"`
	Servers   []Server  `json:"servers"`
	Sessions  []Session `json:"sessions"`
	Launchers Usage     `json:"launchers"` // npx and the like, which only wait for their child
	Orphans   []Copy    `json:"orphans"`
	Verdicts  []Verdict `json:"verdicts"`

	// Saving is what import would free while the servers sleep, and SavingAwake
	// the part of it that stays free when each one is in use.
	Saving      uint64 `json:"import_saves_bytes"`
	SavingAwake uint64 `json:"import_saves_awake_bytes"`
}

// A Server is all the copies of one name that mcpnap runs, or all that it does not.
type Server struct {
	Name    string `json:"name"`
	Managed bool   `json:"managed"`
	Copies  int    `json:"copies"`
	// Container is set if the sizes are only those of a container engine's client.
	Container bool `json:"container,omitempty"`
	Usage
}

// A Session is a running client, or another parent of servers, with its copies.
type Session struct {
	Client string `json:"client"`
	PID    int    `json:"pid"`
	Dir    string `json:"dir"`
	Copies []Copy `json:"servers"`
	Usage
}

// A Copy is one process tree of a server.
type Copy struct {
	Name string `json:"name"`
	PID  int    `json:"pid"`
	// Importable is set if it would be gone after an import and a restart of its client.
	Importable bool `json:"importable"`
	Usage

	owner     *Session // nil for an orphan
	managed   bool
	container bool
	launchers Usage
	mode      proxy.Mode
}

// Take audits the machine.
func Take(in Input) (Report, error) {
	table, err := proctree.List()
	if err != nil {
		return Report{}, err
	}
	r := Report{Servers: []Server{}, Sessions: []Session{}, Orphans: []Copy{}}
	copies := newFinder(in, table).copies()
	slices.SortStableFunc(copies, func(a, b Copy) int { return cmp.Compare(b.Footprint, a.Footprint) })
	kept := map[string]bool{}
	for _, c := range copies {
		r.count(c)
		if !c.Importable || c.owner == nil {
			continue
		}
		r.Saving += c.Footprint
		place := c.Name
		if c.mode == proxy.Project {
			place += "\x00" + c.owner.Dir
		}
		if kept[place] && c.mode != proxy.Isolated {
			r.SavingAwake += c.Footprint
		}
		kept[place] = true
	}
	slices.SortStableFunc(r.Servers, func(a, b Server) int { return cmp.Compare(b.Footprint, a.Footprint) })
	slices.SortStableFunc(r.Sessions, func(a, b Session) int { return cmp.Compare(b.Footprint, a.Footprint) })
	r.Verdicts = verdicts(in, r.Servers)
	return r, nil
}

func (r *Report) count(c Copy) {
	r.Total.add(c.Usage)
	r.Launchers.add(c.launchers)
	i := slices.IndexFunc(r.Servers, func(s Server) bool { return s.Name == c.Name && s.Managed == c.managed })
	if i < 0 {
		i, r.Servers = len(r.Servers), append(r.Servers, Server{Name: c.Name, Managed: c.managed, Container: c.container})
	}
	r.Servers[i].Copies++
	r.Servers[i].add(c.Usage)
	if c.owner == nil {
		r.Orphans = append(r.Orphans, c)
		return
	}
	if i = slices.IndexFunc(r.Sessions, func(s Session) bool { return s.PID == c.owner.PID }); i < 0 {
		i, r.Sessions = len(r.Sessions), append(r.Sessions, *c.owner)
	}
	r.Sessions[i].Copies = append(r.Sessions[i].Copies, c)
	r.Sessions[i].add(c.Usage)
}
