package catalog

import (
	"slices"
	"strings"
	"testing"

	"mcpnap/proxy/environ"
)

func TestLookup(t *testing.T) {
	const serena = "uvx --from git+https://example.com/serena serena start-mcp-server "
	for command, want := range map[string]string{
		"npx -y @modelcontextprotocol/server-memory":                             "shared",
		`cmd /c npx.cmd -y @modelcontextprotocol/server-memory@2026.8.31`:        "shared",
		"pnpm dlx @upstash/context7-mcp@latest --api-key x":                      "shared",
		"node /a/node_modules/@modelcontextprotocol/server-memory/dist/index.js": "shared",
		"/a/node_modules/.bin/mcp-server-memory":                                 "shared",
		"python3 -m mcp_server_time":                                             "shared",
		"uvx mcp-server-git==1.0 --repository .":                                 "project",
		"docker run -i --rm -v /a:/b -e T ghcr.io/github/github-mcp-server:v1":   "shared",
		"docker run -i mcp/memory":                                               "shared",
		"bunx @playwright/mcp":                                                   "isolated",
		"npx -y @modelcontextprotocol/server-filesystem /a /b":                   "shared",
		"npx -y @modelcontextprotocol/server-filesystem /a .":                    "project",
		"npx -y @modelcontextprotocol/server-filesystem":                         "project",
		"npx tavily-mcp":    "project",
		"npx firecrawl-mcp": "shared",
		serena + "--context claude-code --project /app":                             "shared",
		serena + "--context=ide --project-from-cwd":                                 "project",
		serena + "--context ide --project .":                                        "project",
		serena + "--context codex --project /app":                                   "isolated",
		serena + "--context claude-code":                                            "isolated",
		"my-server --data /srv/mcp-server-memory":                                   "",
		"npx -y @someone/mcp-server-memory":                                         "",
		"node /home/mcp-server-memory/index.js":                                     "",
		"docker exec -i mcp/memory":                                                 "",
		"uvx --from mcp-server-time --with mcp-server-fetch a-program-of-their-own": "",
		"npx": "",
	} {
		if got := Lookup(strings.Fields(command), environ.Env{"FIRECRAWL_API_KEY=k"}).Mode; got != want {
			t.Errorf("%s: mode %q, want %q", command, got, want)
		}
	}
}

func TestGitHubIsStoppedOnlyWithAToken(t *testing.T) {
	argv := strings.Fields("docker run -i -e MINE ghcr.io/github/github-mcp-server")
	with := Lookup(argv, environ.Env{"GITHUB_PERSONAL_ACCESS_TOKEN=t"})
	if with.HoldsState || !Lookup(argv, nil).HoldsState {
		t.Error("only the copy without a token holds state")
	}
	if !slices.Contains(with.Reads, "MINE") {
		t.Errorf("a variable passed into the container is not among %v", with.Reads)
	}
}

func TestEveryEntryIsWhole(t *testing.T) {
	seen := map[string]bool{}
	for _, e := range load().Servers {
		if !slices.Contains([]string{"shared", "project", "isolated"}, e.Mode) || e.Reason == "" ||
			e.Rule != "" && rules[e.Rule] == nil || e.Mode == "shared" && e.Reads == nil {
			t.Errorf("incomplete: %+v", e)
		}
		for _, name := range e.Names {
			if seen[name] {
				t.Errorf("%s is listed twice", name)
			}
			seen[name] = true
		}
	}
}
