package clients

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mcpnap/proxy/environ"
)

const claudeFile = ".claude.json"

// A Survey is what the clients' files hold.
type Survey struct {
	Files   []Outcome // those that exist or were named
	Entries []Entry

	env       environ.Env
	seen      []os.FileInfo
	projects  []string
	approvals approvals
}

// An Outcome is what reading a file gave.
type Outcome struct {
	File    File
	Entries int
	Err     error
}

// Search says where to look, besides the user's own files.
type Search struct {
	Env   environ.Env
	Dir   string   // the current folder, if there is one
	Named []string // paths
	Known []File   // from earlier surveys
}

// Survey reads the user's files, and those of the current folder and of every
// project that Claude Code has seen. It changes nothing.
func (search Search) Survey() *Survey {
	s := &Survey{env: search.Env}
	var named []File
	for _, path := range search.Named {
		named = append(named, classify(environ.Abs(path, search.Dir), s.env))
	}
	for _, client := range All {
		for _, pattern := range client.userFiles {
			s.read(File{Client: client, Path: locate(pattern, s.env)})
		}
	}
	for _, file := range slices.Concat(named, search.Known) {
		file.Named = file.Named || slices.ContainsFunc(search.Known, func(k File) bool { return k.Named && k.Path == file.Path })
		if _, err := os.Stat(file.Path); err != nil && slices.Contains(named, file) {
			s.Files = append(s.Files, Outcome{File: file, Err: errors.Unwrap(err)})
		}
		s.read(file)
	}
	if search.Dir != "" {
		s.projects = append(s.projects, search.Dir, topFolder(search.Dir))
	}
	for _, project := range s.projects {
		for _, client := range All {
			for _, name := range client.projectFiles {
				s.read(File{Client: client, Path: filepath.Join(project, name), Project: project})
			}
		}
	}
	for _, client := range All {
		for _, pattern := range client.pluginFiles {
			paths, _ := filepath.Glob(locate(pattern, s.env)) // a home with a bracket in its name lists no plugins
			for _, path := range paths {
				s.read(File{Client: client, Path: path, Plugin: true})
			}
		}
	}
	return s
}

// read adds a file once, if it exists.
func (s *Survey) read(file File) {
	info, err := os.Stat(file.Path)
	if err != nil || slices.ContainsFunc(s.seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
		return
	}
	s.seen = append(s.seen, info)
	d, err := file.Read()
	outcome := Outcome{File: file, Err: err}
	if err == nil {
		if file.Project == "" && !file.Plugin {
			s.projects = append(s.projects, s.approvals.learn(d)...)
		}
		for _, e := range d.Entries() {
			s.approvals.apply(&e, s.env)
			s.Entries = append(s.Entries, e)
			outcome.Entries++
		}
	}
	s.Files = append(s.Files, outcome)
}

// ClaudeFile returns the file in which Claude Code keeps its user and local scopes.
func ClaudeFile(env environ.Env) File {
	return File{Client: ClaudeCode, Path: locate("<claude.json>", env)}
}

func locate(pattern string, env environ.Env) string {
	home := env.Home()
	config := cmp.Or(env.Get("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	appdata := map[string]string{"darwin": filepath.Join(home, "Library", "Application Support"), "windows": env.Get("APPDATA")}
	place, rest, _ := strings.Cut(pattern, "/")
	return filepath.Join(map[string]string{
		"~":             home,
		"<config>":      config,
		"<appdata>":     cmp.Or(appdata[runtime.GOOS], config),
		"<codex>":       cmp.Or(env.Get("CODEX_HOME"), filepath.Join(home, ".codex")),
		"<claude>":      cmp.Or(env.Get("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")),
		"<claude.json>": filepath.Join(cmp.Or(env.Get("CLAUDE_CONFIG_DIR"), home), claudeFile),
	}[place], rest)
}

// classify finds whose a named file is: by its place, and else by what it holds.
func classify(path string, env environ.Env) File {
	file := File{Client: ClaudeCode, Path: path, Project: filepath.Dir(path), Named: true}
	for _, client := range All {
		if slices.ContainsFunc(client.userFiles, func(pattern string) bool { return locate(pattern, env) == path }) {
			return File{Client: client, Path: path}
		}
		for _, name := range client.projectFiles {
			if project, ok := strings.CutSuffix(path, filepath.FromSlash("/"+name)); ok {
				file.Client, file.Project = client, project
				return file
			}
		}
	}
	d, err := file.Read()
	switch {
	case err != nil:
	case d.Get("projects").Exists() && filepath.Ext(path) != ".toml":
		file.Project = ""
	case d.Get("listen").Exists(), d.Get("servers").Exists() && filepath.Base(path) != "mcp.json":
		file.Client = Own
	default:
		if i := slices.IndexFunc(All, func(c *Client) bool { return d.Get(c.table).IsObject() }); i >= 0 {
			file.Client = All[i]
		}
	}
	return file
}
