package audit

import (
	"cmp"
	"slices"
	"strings"

	"mcpnap/app/clients"
	"mcpnap/app/manage"
	"mcpnap/proxy/catalog"
	"mcpnap/proxy/environ"
	"mcpnap/proxy/proctree"
)

var (
	shells   = strings.Fields("sh bash dash zsh cmd")
	adopters = strings.Fields("init systemd launchd") // of orphans, besides pid 1
)

// A finder walks the process table from the top.
type finder struct {
	Input
	table    []proctree.Process
	children map[int][]proctree.Process
	ours     map[int]string // names of the app's instances, by pid
	seen     map[int]bool   // Windows reuses the pid of a parent, which can make a loop
	found    []Copy
}

func newFinder(in Input, table []proctree.Process) *finder {
	f := &finder{Input: in, table: table, children: map[int][]proctree.Process{}, ours: map[int]string{}, seen: map[int]bool{}}
	for _, p := range table {
		f.children[p.Parent] = append(f.children[p.Parent], p)
	}
	for _, server := range in.Ours {
		for _, instance := range server.Instances {
			f.ours[instance.PID] = server.Name
		}
	}
	return f
}

func (f *finder) copies() []Copy {
	alive := map[int]bool{}
	for _, p := range f.table {
		alive[p.PID] = true
	}
	for _, p := range f.table {
		if !alive[p.Parent] {
			f.visit(p, proctree.Process{PID: 1}, nil, false)
		}
	}
	return f.found
}

// commandOf undoes what programs do to their own command line: npm rewrites it
// as one string, and a script's begins with its interpreter.
func commandOf(p proctree.Process) []string {
	args := slices.DeleteFunc(p.Args(), func(arg string) bool { return arg == "" })
	if len(args) == 1 && strings.HasPrefix(args[0], "npm ") {
		return strings.Fields(args[0])
	}
	if len(args) > 1 && slices.Contains(shells, catalog.Program(args[0])) && !strings.HasPrefix(args[1], "-") && !strings.EqualFold(args[1], "/c") {
		return args[1:]
	}
	return args
}

// visit looks at p. Client is the nearest one above it, and direct says that only shells lie between.
func (f *finder) visit(p, parent proctree.Process, client *Session, direct bool) {
	if f.seen[p.PID] {
		return
	}
	f.seen[p.PID] = true
	argv := commandOf(p)
	name, own := catalog.Package(argv), clientName(p, argv)
	orphaned := client == nil && (parent.PID == 1 || slices.Contains(adopters, parent.Name))
	switch c, isServer := f.identify(argv, direct || orphaned); {
	case name == clients.BridgeProgram:
		return
	case proctree.IsApp(p):
		client, direct = &Session{Client: "mcpnap", PID: p.PID}, true
	case f.ours[p.PID] != "" || isServer && (own == "" || client != nil && client.Client != own):
		if c.owner = client; client == nil && !orphaned {
			c.owner = &Session{Client: parent.Name, PID: parent.PID, Dir: parent.Dir()}
		}
		if c.managed = proctree.IsApp(parent); c.managed {
			c.Name, c.Importable = cmp.Or(f.ours[p.PID], c.Name), false
		}
		c.PID, c.container = p.PID, slices.Contains([]string{"docker", "podman"}, catalog.Program(p.Name))
		if f.measure(&c, p); c.Footprint > 0 { // else it is another user's
			f.found = append(f.found, c)
		}
		return
	case own != "" && (!direct || client.Client != own): // else it is a helper of the same session
		client, direct = &Session{Client: own, PID: p.PID, Dir: p.Dir()}, true
	case own == "":
		direct = direct && slices.Contains(shells, catalog.Program(p.Name))
	}
	for _, child := range f.children[p.PID] {
		f.visit(child, p, client, direct)
	}
}

func clientName(p proctree.Process, argv []string) string {
	for _, client := range clients.All {
		for _, name := range []string{catalog.Program(p.Name), catalog.Package(argv)} {
			if environ.Match(client.Programs, strings.ToLower(name)) {
				return client.Name
			}
		}
	}
	return ""
}

// identify reports whether argv runs a server. A mere name counts only if its parent makes it likely.
func (f *finder) identify(argv []string, likely bool) (Copy, bool) {
	name, facts := catalog.Package(argv), catalog.Lookup(argv, nil)
	if name == "" {
		return Copy{}, false
	}
	var best *manage.Step
	for i, step := range f.Plan.Steps {
		samePackage := catalog.Package(step.Launch.Argv) == name || facts.Known() && slices.Equal(facts.Names, step.Facts.Names)
		if samePackage && hasArguments(argv, step.Launch.Argv) && (best == nil || len(step.Launch.Argv) > len(best.Launch.Argv) || best.Kind == manage.Leave) {
			best = &f.Plan.Steps[i]
		}
	}
	switch {
	case best != nil:
		return Copy{Name: best.Entry.Name, Importable: best.Kind != manage.Leave, mode: best.Mode}, true
	case facts.Known():
		return Copy{Name: facts.Names[0]}, true
	}
	return Copy{Name: name}, likely && (strings.Contains(strings.ToLower(name), "mcp") || len(argv) > 1 && argv[1] == "mcp")
}

// hasArguments reports whether a process was given the arguments that follow the package in an entry.
func hasArguments(argv, entry []string) bool {
	line := strings.Join(argv, " ") + " "
	return !slices.ContainsFunc(catalog.Arguments(entry), func(arg string) bool { return !strings.Contains(line, " "+arg+" ") })
}

// measure adds the tree of p to c.
func (f *finder) measure(c *Copy, p proctree.Process) {
	usage := Usage(proctree.Measure(p.PID))
	c.add(usage)
	if line := strings.Join(p.Args(), " "); len(f.children[p.PID]) > 0 && (strings.HasPrefix(line, "npm exec") || strings.Contains(line, "npx-cli.js")) {
		c.launchers.add(usage)
	}
	for _, child := range f.children[p.PID] {
		if !f.seen[child.PID] {
			f.seen[child.PID] = true
			f.measure(c, child)
		}
	}
}
