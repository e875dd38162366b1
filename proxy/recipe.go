package proxy

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"mcpnap/proxy/cache"
	"mcpnap/proxy/catalog"
	"mcpnap/proxy/environ"
)

// A Launch is how a client would have started a server.
type Launch struct {
	Name     string
	Argv     []string // not empty
	Dir      string
	Env      environ.Env
	Mode     Mode     // what the client's entry asks for, if anything
	Declared []string // the variables that the entry itself sets
	// Defined marks a server from mcpnap's own settings. Its clients have no
	// folder, and Dir is the user's home.
	Defined bool
	// Resumed marks a session that began with an earlier run of the app.
	Resumed bool
}

// ID identifies the server of l: one name with one command.
func (l Launch) ID() string { return cache.Digest(append([]string{l.Name}, l.Argv...)...)[:12] }

// WithPath returns l with another PATH, unless it declares its own.
func (l Launch) WithPath(path string) Launch {
	if !slices.Contains(l.Declared, "PATH") {
		l.Env = l.Env.With("PATH", path)
	}
	return l
}

// A Recipe is a Launch with what the file system and the catalog say about it,
// looked up ahead so that the engine need not do so under a lock.
type Recipe struct {
	launch Launch
	id     string
	facts  catalog.Facts

	home     string // where a shared instance runs
	path     string // PATH, resolved
	relative bool   // the command means something else in another folder
	program  string
	build    string
	scripts  []string

	placed atomic.Pointer[placement] // the latest, as sessions may share a Recipe
}

// Prepare examines l. A missing command is reported later, by the start.
func Prepare(l Launch) *Recipe {
	r := &Recipe{launch: l, id: l.ID(), facts: catalog.Lookup(l.Argv, l.Env), path: l.Env.ResolvedPath(l.Dir)}
	r.home = l.Env.Home()
	if _, err := os.Stat(r.home); err != nil {
		r.home = l.Dir
	}

	r.relative = filepath.Base(l.Argv[0]) != l.Argv[0] && !filepath.IsAbs(l.Argv[0])
	if program, err := l.Env.LookPath(l.Argv[0], l.Dir); err == nil {
		r.program, r.build = stamp(program)
	}
	for _, arg := range l.Argv[1:] {
		if strings.HasPrefix(arg, "-") {
			_, arg, _ = strings.Cut(arg, "=")
		}
		info, err := os.Stat(environ.Abs(arg, l.Dir))
		if arg == "" || err != nil {
			continue
		}
		r.relative = r.relative || !filepath.IsAbs(arg)
		if isScript(info) {
			path, build := stamp(environ.Abs(arg, l.Dir))
			r.scripts = append(r.scripts, path, build)
		}
	}
	for _, name := range l.Declared {
		value := filepath.ToSlash(l.Env.Get(name))
		r.relative = r.relative || value == "." || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../")
	}
	r.relative = r.relative && !l.Defined
	return r
}

var scriptExtensions = strings.Fields(".js .mjs .cjs .ts .mts .py .rb .php .pl .lua .sh .ps1 .jar .dll .go .wasm")

// isScript tells code from data. A database or a log that is named in the
// arguments changes all the time, and must not empty the cache when it does.
func isScript(info os.FileInfo) bool {
	return info.Mode().IsRegular() && (info.Mode()&0o111 != 0 || slices.Contains(scriptExtensions, filepath.Ext(info.Name())))
}

func stamp(path string) (resolved, build string) {
	resolved, _ = filepath.EvalSymlinks(path) // a file that has just gone gets no stamp
	if info, err := os.Stat(resolved); err == nil {
		build = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	return resolved, build
}
