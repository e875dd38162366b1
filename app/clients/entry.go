package clients

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mcpnap/app/jsonc"
	"mcpnap/proxy"
	"mcpnap/proxy/bridge"
	"mcpnap/proxy/catalog"
	"mcpnap/proxy/environ"
	"mcpnap/proxy/wire"
)

// BridgeProgram is the name of the program that a managed entry runs.
const BridgeProgram = "mcpnap-bridge"

// An Entry is one server in one file. Its text is as written, with variables unexpanded.
type Entry struct {
	File    File
	Name    string
	Path    []string // of its member in the file
	Project string   // the folder that it applies to, or "" for all
	JSON    string   // the whole member

	Argv     []string // of the server itself, even behind the bridge
	Env      map[string]string
	Declared []string
	Dir      string
	URL      string
	Disabled bool
	// Approved is set if the user wrote the entry, or has told its client to run it.
	Approved bool

	Bridge string // the bridge's path, if it is managed
	served string // the name that it gives the bridge
	mode   proxy.Mode
	words  int // in its command as written
}

func newEntry(file File, path []string, v wire.Value) Entry {
	v = wire.ValueOf(strings.Clone(v.Raw)) // the file may be large
	text := func(key string) string { return jsonc.Get(v, key).String() }
	e := Entry{
		File: file, Name: path[len(path)-1], Path: path, Project: file.Project, JSON: v.Raw, Env: map[string]string{},
		Dir: text("cwd"), URL: cmp.Or(text("url"), text("httpUrl"), text("serverUrl")),
		Disabled: jsonc.Get(v, "disabled").True() || jsonc.Get(v, "enabled").Raw == "false",
		Approved: file.Project == "" || file.Named,
	}
	e.served = e.Name
	for _, key := range []string{"env", "environment"} {
		for name, value := range jsonc.Get(v, key).Members {
			e.Env[name] = textOf(value)
		}
	}
	e.Declared = slices.Sorted(maps.Keys(e.Env))
	for _, name := range jsonc.Get(v, "env_vars").Items() {
		e.Declared = append(e.Declared, cmp.Or(name.String(), name.Get("name").String()))
	}

	words := jsonc.Get(v, "command").Items()
	if command := jsonc.Get(v, "command"); command.IsString() {
		words = append([]wire.Value{command}, jsonc.Get(v, "args").Items()...)
	}
	for _, word := range words {
		e.Argv = append(e.Argv, textOf(word))
	}
	if e.words = len(words); e.words == 0 || e.Argv[0] == "" {
		e.Argv = nil
	} else if hello, err := bridge.ParseArgs(e.Argv[1:]); err == nil && catalog.Program(e.Argv[0]) == BridgeProgram {
		e.Bridge, e.Argv, e.Declared, e.served, e.mode = e.Argv[0], hello.Argv, hello.Declared, hello.Name, proxy.Mode(hello.Mode)
	}
	return e
}

func textOf(v wire.Value) string {
	if v.IsString() {
		return v.String()
	}
	return v.Raw
}

// Same reports whether other is the same member of the same file, with the same command.
func (e Entry) Same(other Entry) bool {
	return e.File.Path == other.File.Path && slices.Equal(e.Path, other.Path) && slices.Equal(e.Argv, other.Argv)
}

// Answers reports whether name is the entry's, or the one that it gives the bridge.
func (e Entry) Answers(name string) bool { return name == e.Name || name == e.served }

// Runs reports whether the entry could have started a command, given with its
// secrets masked. A word with a variable in it fits any.
func (e Entry) Runs(command []string) bool {
	return slices.EqualFunc(environ.Redact(e.Argv), command, func(word, ran string) bool {
		return word == ran || e.File.Client.syntax.in(word) || strings.Contains(word, environ.Mask)
	})
}

// Launch returns how the entry's client would start it, if the client were run
// in dir with env. With an error, the launch is only an approximation.
func (e Entry) Launch(env environ.Env, dir string) (proxy.Launch, error) {
	client := e.File.Client
	dir = cmp.Or(e.Project, dir, env.Home())
	if client.Is(ClaudeCode) {
		env = env.With("CLAUDE_PROJECT_DIR", dir)
	}
	x := expansion{variables: client.syntax, env: env, dir: dir}
	l := proxy.Launch{Name: e.served, Dir: environ.Abs(x.expand(e.Dir), dir), Mode: e.mode, Declared: e.Declared}
	l.Env = env.Keep(func(name string) bool {
		return client.passes == nil || client.passes(name) || slices.Contains(e.Declared, name)
	})
	for _, word := range e.Argv {
		l.Argv = append(l.Argv, x.expand(word))
	}
	for name, value := range e.Env {
		l.Env = l.Env.With(name, x.expand(value))
	}
	return l, x.err
}

// CanWrap reports whether the bridge would receive the entry's name as it is written.
func (e Entry) CanWrap() bool {
	return e.Name != "" && e.Name != "--" && !e.File.Client.syntax.in(e.Name)
}

// bridgeArgs returns what goes between the bridge and the command.
func (e Entry) bridgeArgs() (args []string) {
	for _, name := range e.Declared {
		if name != "" && name != "--" && !strings.Contains(name, "=") {
			args = append(args, "--env", name)
		}
	}
	return append(args, e.Name, "--")
}

// Wrapped returns a copy of the entry's JSON that runs behind the bridge.
func (e Entry) Wrapped(bridge string) string {
	args := jsonc.Encode(slices.Concat(e.bridgeArgs(), e.Argv))
	return jsonc.Compact(wire.ValueOf(wire.ValueOf(e.JSON).Set("command", jsonc.Encode(bridge))).Set("args", args))
}
