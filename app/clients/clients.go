// Package clients finds, reads and edits the files in which MCP clients list
// their servers.
//
// These files are the user's, and the clients write them too. So an edit
// changes only the bytes of the entry concerned, happens after a backup and
// under the client's lock, and is never made to a file that does not parse.
// Putting an entry behind the bridge loses nothing: the entry alone is enough
// to take it out again, byte for byte.
package clients

import (
	"slices"
	"strings"

	"mcpnap/proxy"
	"mcpnap/proxy/environ"
)

// A Client is a program that starts MCP servers.
type Client struct {
	ID, Name string
	// Greetings are what its parts say to a server, the usual one first. For clients
	// that were never recorded it is a guess, and a wrong one costs one start.
	Greetings []proxy.Greeting
	// Programs are the names under which it runs, in lower case.
	Programs []string

	// Paths are separated by slashes, and may begin with a place that locate knows.
	userFiles, projectFiles, pluginFiles []string

	table  string // the member that holds the entries
	syntax *variables
	passes func(variable string) bool // from its environment to a server's; nil for all
}

func greeting(modern bool, name, capabilities string) proxy.Greeting {
	g := proxy.Greeting{Version: "2025-11-25", Capabilities: capabilities, Client: `{"name":"` + name + `","version":"0"}`}
	if modern {
		g.Modern, g.Version = true, "2026-07-28"
	}
	return g
}

// The clients that need more than their row in All.
var (
	ClaudeCode = &Client{
		ID: "claude-code", Name: "Claude Code", Programs: []string{"claude", "@anthropic-ai/claude-code"},
		Greetings: []proxy.Greeting{greeting(true, "claude-code", `{"roots":{"listChanged":true},"elicitation":{"form":{},"url":{}}}`)},
		userFiles: []string{"<claude.json>"}, projectFiles: []string{".mcp.json"},
		pluginFiles: []string{"<claude>/plugins/cache/*/*/*/.mcp.json"},
		table:       "mcpServers", syntax: braces,
	}
	codex = &Client{
		ID: "codex", Name: "Codex", Programs: []string{"codex", "@openai/codex"},
		Greetings: []proxy.Greeting{
			greeting(true, "codex-mcp-client",
				`{"experimental":{"codex/auth-change":{}},"extensions":{"codex/connection-lease":{}},"elicitation":{"form":{},"url":{}}}`),
			greeting(true, "codex-mcp-client", `{"elicitation":{"form":{},"url":{}}}`), // codex app-server
		},
		userFiles: []string{"<codex>/config.toml"}, projectFiles: []string{".codex/config.toml"},
		table: "mcp_servers", syntax: literal,
		passes: func(name string) bool { return slices.Contains(codexPasses, strings.ToUpper(name)) },
	}
	gemini = &Client{
		ID: "gemini", Name: "Gemini CLI", Programs: []string{"gemini", "@google/gemini-cli"},
		Greetings: []proxy.Greeting{
			greeting(false, "gemini-cli-mcp-client", `{"roots":{"listChanged":true}}`),
			greeting(false, "mcp-test-client", `{}`), // gemini mcp list
		},
		userFiles: []string{"~/.gemini/settings.json"}, projectFiles: []string{".gemini/settings.json"},
		pluginFiles: []string{"~/.gemini/extensions/*/gemini-extension.json"},
		table:       "mcpServers", syntax: dollars,
		passes: func(name string) bool { return !environ.IsCredential(name) },
	}
	opencode = &Client{
		ID: "opencode", Name: "opencode", Programs: []string{"opencode", ".opencode", "opencode-ai"},
		Greetings:    []proxy.Greeting{greeting(false, "opencode", `{"roots":{}}`)},
		userFiles:    []string{"<config>/opencode/opencode.json", "<config>/opencode/opencode.jsonc"},
		projectFiles: []string{"opencode.json", "opencode.jsonc"},
		table:        "mcp", syntax: envBraces,
	}
	// Own stands for a file in the format of mcpnap's settings, which is also that of mmux.
	Own = &Client{ID: "mcpnap", Name: "mcpnap", Greetings: ClaudeCode.Greetings, table: "servers", syntax: literal}
)

var codexPasses = strings.Fields(`HOME PATH TERM LANG LC_ALL USER LOGNAME SHELL TMPDIR TZ
	PATHEXT COMSPEC SYSTEMROOT SYSTEMDRIVE USERNAME USERPROFILE APPDATA LOCALAPPDATA PROGRAMFILES PROGRAMDATA TEMP TMP`)

// All are the clients whose files are searched.
var All = []*Client{ClaudeCode, codex, gemini, opencode, {
	ID: "cursor", Name: "Cursor", Programs: []string{"cursor", "cursor helper*", "cursor-agent"},
	Greetings: []proxy.Greeting{greeting(false, "cursor-vscode", `{"roots":{"listChanged":false},"elicitation":{}}`)},
	userFiles: []string{"~/.cursor/mcp.json"}, projectFiles: []string{".cursor/mcp.json"},
	table: "mcpServers", syntax: editor,
}, {
	ID: "vscode", Name: "VS Code", Programs: []string{"code", "code helper*", "code-insiders"},
	Greetings: []proxy.Greeting{greeting(false, "Visual Studio Code", `{"roots":{"listChanged":true},"sampling":{},"elicitation":{"form":{},"url":{}}}`)},
	userFiles: []string{"<appdata>/Code/User/mcp.json"}, projectFiles: []string{".vscode/mcp.json"},
	table: "servers", syntax: editor,
}, {
	ID: "claude-desktop", Name: "Claude Desktop", Programs: []string{"claude helper*", "claude-desktop"},
	Greetings: []proxy.Greeting{greeting(false, "claude-ai", `{}`)},
	userFiles: []string{"<appdata>/Claude/claude_desktop_config.json"},
	table:     "mcpServers", syntax: literal,
}, {
	ID: "windsurf", Name: "Windsurf", Programs: []string{"windsurf", "windsurf helper*", "devin"},
	Greetings: []proxy.Greeting{greeting(false, "windsurf", `{}`)},
	userFiles: []string{"~/.codeium/windsurf/mcp_config.json", "~/.config/devin/mcp_config.json"},
	table:     "mcpServers", syntax: editor,
}, {
	ID: "zed", Name: "Zed", Programs: []string{"zed", "zed-editor"},
	Greetings: []proxy.Greeting{greeting(false, "Zed", `{}`)},
	userFiles: []string{"<config>/zed/settings.json", "<appdata>/Zed/settings.json"}, projectFiles: []string{".zed/settings.json"},
	table: "context_servers", syntax: literal,
}}

// MarshalText stores a client by its ID.
func (c *Client) MarshalText() ([]byte, error) { return []byte(c.ID), nil }

// UnmarshalText is the inverse of MarshalText.
func (c *Client) UnmarshalText(id []byte) error {
	*c = *Own
	if i := slices.IndexFunc(All, func(known *Client) bool { return known.ID == string(id) }); i >= 0 {
		*c = *All[i]
	}
	return nil
}

// Is reports whether c and other are the same client.
func (c *Client) Is(other *Client) bool { return c.ID == other.ID }
