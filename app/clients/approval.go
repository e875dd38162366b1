package clients

import (
	"path/filepath"
	"slices"
	"strings"

	"mcpnap/proxy/environ"
	"mcpnap/proxy/wire"
)

// DisabledKey lists the servers of a .mcp.json that the user has turned down.
const DisabledKey = "disabledMcpjsonServers"

// approvals is what the user has told the clients about projects. Anyone can
// put a command in a repository, so nothing else counts. Clients that keep the
// answer where it cannot be read, or never ask, approve nothing.
type approvals struct {
	claude map[string]choices // by ProjectKey
	codex  []string           // trusted folders
}

type choices struct {
	trusted, all      bool
	enabled, disabled []string
}

func (c *choices) add(settings wire.Value) {
	c.all = c.all || settings.Get("enableAllProjectMcpServers").True()
	c.enabled = slices.Concat(c.enabled, Strings(settings.Get("enabledMcpjsonServers")))
	c.disabled = slices.Concat(c.disabled, Strings(settings.Get(DisabledKey)))
}

// learn reads one of the user's own files, and returns the projects to search.
func (a *approvals) learn(d *Document) (projects []string) {
	if a.claude == nil {
		a.claude = map[string]choices{}
	}
	for folder, project := range d.Get("projects").Members {
		switch folder := strings.Clone(folder); {
		case d.file.Client.Is(ClaudeCode):
			c := choices{trusted: project.Get("hasTrustDialogAccepted").True()}
			c.add(project)
			a.claude[folder], projects = c, append(projects, filepath.FromSlash(folder))
		case d.file.Client.Is(codex) && project.Get("trust_level").String() == "trusted":
			a.codex = append(a.codex, folder)
		}
	}
	return projects
}

func (a *approvals) apply(e *Entry, env environ.Env) {
	switch project := e.File.Project; {
	case project == "":
	case e.File.Client.Is(ClaudeCode):
		c := a.claude[ProjectKey(project)]
		c.add(readJSON(locate("<claude>/settings.json", env)))
		for _, file := range ClaudeSettings(project) {
			var own choices
			own.add(readJSON(file.Path))
			if c.disabled = slices.Concat(c.disabled, own.disabled); c.trusted {
				c.all, c.enabled = c.all || own.all, slices.Concat(c.enabled, own.enabled)
			}
		}
		e.Approved = e.Approved || c.all || slices.Contains(c.enabled, e.Name)
		e.Disabled = e.Disabled || slices.Contains(c.disabled, e.Name)
	case e.File.Client.Is(codex):
		e.Approved = e.Approved || slices.Contains(a.codex, project) || slices.Contains(a.codex, topFolder(project))
	case e.File.Client.Is(gemini):
		e.Approved = e.Approved || geminiTrusts(project, readJSON(locate("~/.gemini/trustedFolders.json", env)))
	}
}

// ClaudeSettings returns a project's settings for Claude Code, the personal file first.
func ClaudeSettings(project string) []File {
	return []File{
		{Client: ClaudeCode, Path: filepath.Join(project, ".claude", "settings.local.json"), Project: project},
		{Client: ClaudeCode, Path: filepath.Join(project, ".claude", "settings.json"), Project: project},
	}
}

// geminiTrusts follows the rule that names the longest part of project.
func geminiTrusts(project string, rules wire.Value) (trusted bool) {
	longest := 0
	for folder, rule := range rules.Members {
		length := len(folder)
		if rule.String() == "TRUST_PARENT" {
			folder = filepath.Dir(folder)
		}
		if within, err := filepath.Rel(folder, project); err == nil && filepath.IsLocal(within) && length > longest {
			longest, trusted = length, strings.HasPrefix(rule.String(), "TRUST_")
		}
	}
	return trusted
}

// readJSON returns nothing for a file that cannot be read, which approves nothing.
func readJSON(path string) wire.Value {
	d, err := File{Path: path}.Read()
	if err != nil {
		return wire.Value{}
	}
	return d.Get()
}
