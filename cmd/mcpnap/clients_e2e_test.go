//go:build e2e && linux

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"mcpnap/app/shell"
	"mcpnap/proxy"
	"mcpnap/proxy/wire"
)

// client runs a real client, which is told not to use the network.
func (t *terminal) client(name string, args ...string) string {
	t.Helper()
	return t.in(t.cwd, append(slices.Clone(t.variables), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "NO_COLOR=1", "GEMINI_CLI_TRUST_WORKSPACE=true",
		"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "npm_config_offline=true")...).run(append([]string{t.npmProgram(name)}, args...)...)
}

// mockModel asks for one tool, if it is given one, and then repeats the result.
func mockModel(t testing.TB, tool, input string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		request, reply := wire.ValueOf(string(body)), "nothing to call"
		for _, message := range request.Get("messages").Items() {
			for _, part := range message.Get("content").Items() {
				if part.Get("type").String() == "tool_result" {
					reply = "the tool said " + part.Raw
				}
			}
		}
		block, delta, reason := `{"type":"text","text":""}`, `{"type":"text_delta","text":`+wire.Quote(reply)+`}`, "end_turn"
		if reply == "nothing to call" && strings.Contains(request.Get("tools").Raw, wire.Quote(tool)) {
			block, reason = `{"type":"tool_use","id":"toolu_1","name":"`+tool+`","input":{}}`, "tool_use"
			delta = `{"type":"input_json_delta","partial_json":` + wire.Quote(input) + `}`
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range [][2]string{
			{"message_start", `,"message":{"id":"msg_1","type":"message","role":"assistant","model":"mock","content":[],"usage":{"input_tokens":1,"output_tokens":1}}`},
			{"content_block_start", `,"index":0,"content_block":` + block}, {"content_block_delta", `,"index":0,"delta":` + delta}, {"content_block_stop", `,"index":0`},
			{"message_delta", `,"delta":{"stop_reason":"` + reason + `"},"usage":{"output_tokens":1}`}, {"message_stop", ""},
		} {
			fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", event[0], event[0], event[1])
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// claudeCalls runs a session of Claude Code whose model calls one tool. On a
// busy machine it may not wait for its servers, and then it is run again.
func (t *terminal) claudeCalls(server, tool, input string) (output string) {
	t.Helper()
	name := "mcp__" + server + "__" + tool
	in := t.in(t.cwd, append(slices.Clone(t.variables), "ANTHROPIC_API_KEY=fake", "ANTHROPIC_BASE_URL="+mockModel(t, name, input),
		"ENABLE_TOOL_SEARCH=false")...) // or the model would have to search for the tool first
	t.await("Claude Code to offer "+name, func() bool {
		output = in.client("claude", "-p", "go", "--allowedTools", name)
		return !strings.Contains(output, "nothing to call")
	})
	return output
}

func TestE2EClaudeCodeOverTheBridge(t *testing.T) {
	for _, modern := range []bool{false, true} {
		t.Run(fmt.Sprint("modern=", modern), func(t *testing.T) {
			w := newWorld(t)
			project := w.in("project")
			project.client("claude", append([]string{"mcp", "add", "s", "--"}, bridged(w.testServer("s", fmt.Sprint("-modern=", modern)), "s")...)...)
			mentions(t, project.client("claude", "mcp", "list"), "✔ Connected")
			w.awaitState("s", proxy.Cached)
			starts := len(w.journal("s", "start"))

			mentions(t, project.client("claude", "mcp", "list"), "✔ Connected")
			w.wantStarts("s", starts)
			mentions(t, project.claudeCalls("s", "echo", `{"text":"marco"}`), "the tool said", "pid")
			w.wantStarts("s", starts+1)
			if calls, legacy := w.journal("s", "tools/call marco"), w.journal("s", "initialize"); len(calls) != 1 || slices.Contains(legacy, calls[0]) == modern {
				t.Errorf("the call went to %v, and initialize to %v", calls, legacy)
			}
		})
	}
}

func TestE2EClaudeCodeOverHTTP(t *testing.T) {
	w := newWorld(t)
	memory := entry(w.npx(memoryServer))
	memory["env"] = map[string]string{"MEMORY_FILE_PATH": w.write("memory.jsonl", `{"type":"entity","name":"heron","entityType":"bird","observations":[]}`)}
	w.serveHTTP(nil, map[string]any{"memory": memory})
	project := w.in("project", "PATH="+w.tool("npm/node_modules/.bin")+":"+w.env.Get("PATH"), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	project.run("sh", "-c", strings.Split(w.mcpnap("url", "memory"), "\n")[1])
	w.mcpnap("warm")
	mentions(t, project.claudeCalls("memory", "read_graph", "{}"), "heron")
}

// codexTools returns what Codex has read of its servers. Its list command makes no handshake.
func codexTools(t *terminal) string {
	s := t.connect(t.npmProgram("codex"), "app-server", "--disable", "plugins")
	defer s.close()
	s.Call("initialize", `{"clientInfo":{"name":"test","version":"1"}}`)
	s.Send(wire.Notification("initialized", ""))
	return s.Call("mcpServerStatus/list", "{}").Get("data").Items()[0].Get("tools").Raw
}

func TestE2EWhatRealClientsWriteIsImported(t *testing.T) {
	for name, test := range map[string]struct {
		add        []string
		file, sign string
		list       func(*terminal) string
	}{
		"claude": {[]string{"s", "-e", "DEMO=1", "--"}, ".claude.json", "✔ Connected", func(t *terminal) string { return t.client("claude", "mcp", "list") }},
		"codex":  {[]string{"s", "--env", "DEMO=1", "--"}, ".codex/config.toml", "Follows a script", codexTools},
		"gemini": {[]string{"-s", "user", "-e", "DEMO=1", "s"}, ".gemini/settings.json", "Connected", func(t *terminal) string { return t.client("gemini", "mcp", "list") }},
		"opencode": {[]string{"s", "--env", "DEMO=1", "--"}, ".config/opencode/opencode.jsonc", "connected",
			func(t *terminal) string { return t.client("opencode", "mcp", "list") }},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			project := w.in("project")
			server := w.write("server", "#!/bin/sh\nexec "+shell.Quote(w.testServer("s")...)+"\n")
			project.client(name, slices.Concat([]string{"mcp", "add"}, test.add, []string{server})...)
			direct := test.list(project)
			mentions(t, direct, test.sign)
			original := w.readIfAny(test.file)
			mentions(t, original, server)

			mentions(t, project.mcpnap("import", "--yes"), "Imported s", "1 tool")
			w.mcpnap("restore")
			w.wantFile(test.file, original)
			project.mcpnap("import", "--yes")
			w.awaitState("s", proxy.Cached)
			starts := len(w.journal("s", "start"))
			through := test.list(project)
			mentions(t, through, test.sign)
			w.wantStarts("s", starts)
			if name == "codex" && through != direct { // the only one that shows its tools without a model
				t.Errorf("got %s, want %s", through, direct)
			}
		})
	}
}

func TestE2ETenSerenasInATrackedFile(t *testing.T) {
	w := newWorld(t)
	w.write("tools/uvx", "#!/bin/sh\nexec "+shell.Quote(w.testServer("serena")...)+"\n")
	servers, names := map[string]any{}, []string{}
	for i := range 10 {
		names = append(names, fmt.Sprint("serena-", i))
		servers[names[i]] = entry([]string{
			"uvx", "--from", "git+https://github.com/oraios/serena", "serena", "start-mcp-server", "--context", "claude-code", "--project", w.folder(names[i]),
		})
	}
	shared := serversJSON(servers)
	w.write("repo/.mcp.json", shared)
	repo := w.in("repo", "PATH="+w.path("tools")+":"+w.env.Get("PATH"))
	repo.run("sh", "-c", "git init -q && git add .")
	w.write(".claude.json", toJSON(map[string]any{"projects": map[string]any{repo.cwd: map[string]any{"hasTrustDialogAccepted": true, "enabledMcpjsonServers": names}}}))
	mentions(t, repo.mcpnap("import", "--yes"), "shadow", "its project is pinned", "No dashboard tab", "[10/10]")
	w.wantFile("repo/.mcp.json", shared)
	w.wantStarts("serena", 10)

	for range 2 {
		if list := repo.client("claude", "mcp", "list"); strings.Count(list, "✔ Connected") != 10 {
			t.Fatal(list)
		}
	}
	w.wantStarts("serena", 10)
	mentions(t, repo.claudeCalls("serena-3", "echo", "{}"), "the tool said", "pid")
	w.wantStarts("serena", 11)

	repo.mcpnap("remove", "serena-3")
	if list := repo.client("claude", "mcp", "list"); strings.Count(list, "✔ Connected") != 9 {
		t.Fatal(list)
	}
	repo.claudeCalls("serena-4", "echo", "{}")
	w.wantStarts("serena", 12)
	repo.mcpnap("remove", "--undo")
	repo.mcpnap("restore")
	if list := repo.client("claude", "mcp", "list"); strings.Count(list, "✔ Connected") != 10 || strings.Contains(list, "mcpnap-bridge") {
		t.Fatal(list)
	}
	w.wantFile("repo/.mcp.json", shared)
}
