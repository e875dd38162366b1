package main

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"mcpnap/app/state"
	"mcpnap/proxy"
	"mcpnap/proxy/home"
	"mcpnap/proxy/proxytest"
	"mcpnap/proxy/wire"
)

func serversJSON(servers map[string]any) string {
	text, _ := json.MarshalIndent(map[string]any{"mcpServers": servers}, "", "  ")
	return string(text) + "\n"
}

// commandIn returns the command of an entry, as a client would read it.
func (w *world) commandIn(file string, path ...string) (argv []string) {
	found := wire.ValueOf(w.readIfAny(file)).Get(path...)
	for _, word := range append([]wire.Value{found.Get("command")}, found.Get("args").Items()...) {
		argv = append(argv, word.String())
	}
	return argv
}

func (w *world) wantFile(name, want string) {
	w.Helper()
	if got := w.readIfAny(name); got != want {
		w.Fatalf("%s is\n%s\nwant\n%s", name, got, want)
	}
}

func TestImportWarmsAndRestoreGivesBack(t *testing.T) {
	w := newWorld(t)
	original := serversJSON(map[string]any{"s": entry(w.testServer("s")), "far": map[string]any{"type": "http", "url": "https://example.com/mcp"}})
	w.write(".claude.json", original)
	mentions(t, w.mcpnap("import", "--dry-run"), "isolated", "stops after 1 h", "not known to be safe to share", "remote", "Nothing was changed")
	w.refuses([]string{"import"}, "[Y/n]", "nothing was changed")
	w.wantFile(".claude.json", original)

	mentions(t, w.mcpnap("import", "--yes"), "Imported s in ~", "[1/1] s for Claude Code: 1 tool", "autostart on")
	mentions(t, w.mcpnap("import", "--yes"), "managed", "nothing to import")
	transcript := proxytest.Transcripts("stdio")[1]
	if transcript.Name != "claude-code-2.1.358-stdio" {
		t.Fatal("this needs Claude Code's transcript, not ", transcript.Name)
	}
	s := w.in("project", "CLAUDECODE=1").connect(w.commandIn(".claude.json", "mcpServers", "s")...)
	s.Replay(transcript, transcript.Handshake...)
	w.wantStarts("s", 1)

	s.close()
	w.mcpnap("quit")
	mentions(t, w.mcpnap("restore"), "Restored s in ~")
	w.wantFile(".claude.json", original)
	w.refuses([]string{"status"}, "not running")
	if w.startApp(); len(w.status().Servers) > 0 {
		t.Error("a restored server is still listed")
	}
}

func TestRemoveStopsAServerAndUndoBringsItBack(t *testing.T) {
	w := newWorld(t)
	for _, file := range []string{".cursor/mcp.json", ".gemini/settings.json"} {
		w.write(file, serversJSON(map[string]any{"s": entry(w.testServer("s")), "other": entry(w.testServer("other"))}))
	}
	w.mcpnap("import", "--yes", "--no-warm")
	imported := w.readIfAny(".cursor/mcp.json")
	s := w.in(".").connect(w.commandIn(".cursor/mcp.json", "mcpServers", "s")...).greeted()
	pid := s.Run(script{}).PID

	mentions(t, w.mcpnap("remove", "s"), "Removed s from ~", "mcp.json", "settings.json")
	w.await("it to stop", func() bool { return !anyAlive(pid) })
	s.Failure(s.Start(script{}), "was removed", "--undo")
	if left := w.readIfAny(".cursor/mcp.json"); strings.Contains(left, `"s"`) || !strings.Contains(left, `"other"`) {
		t.Errorf("left:\n%s", left)
	}
	w.mcpnap("remove", "--undo")
	w.wantFile(".cursor/mcp.json", imported)
	s.Run(script{})
	w.refuses([]string{"remove", "--undo"}, "no removal")
	w.refuses([]string{"remove", "nobody"}, `no server is named "nobody"`)
}

func TestAnMmuxConfigIsAdopted(t *testing.T) {
	w := newWorld(t)
	address := freeAddress(w)
	mmux := w.write("mmux/config.json", toJSON(map[string]any{"listen": address, "servers": map[string]any{"s": entry(w.testServer("s"))}}))
	original := serversJSON(map[string]any{"s": map[string]any{"type": "http", "url": "http://" + address + "/s/mcp"}})
	w.write(".claude.json", original)
	mentions(t, w.mcpnap("import", "--yes", mmux), "adopt", "gets the token", "s for HTTP: 1 tool")

	written := wire.ValueOf(w.readIfAny(".claude.json")).Get("mcpServers", "s")
	e := &endpoint{world: w, url: written.Get("url").String(), header: http.Header{
		"Content-Type": {"application/json"}, "Authorization": {written.Get("headers", "Authorization").String()},
	}}
	e.client().Initialize().Run(script{})
	w.mcpnap("restore")
	w.wantFile(".claude.json", original)
}

func TestDoctorNamesEachFix(t *testing.T) {
	w := newWorld(t)
	w.configure(`{"tray": false}`)
	mentions(t, w.mcpnap("doctor"), "Nothing is wrong")
	w.write(".cursor/mcp.json", serversJSON(map[string]any{
		"moved":   entry(append([]string{w.path("old/mcpnap-bridge"), "moved", "--"}, w.testServer("s")...)),
		"missing": entry(bridged([]string{"no-such-program"}, "missing")),
	}))
	w.write(".gemini/settings.json", "{\n\"mcpServers\": {")
	w.refuses([]string{"doctor"}, "which no longer exists", "fix: mcpnap import", `"no-such-program" was not found`, "mcpnap remove missing", "settings.json: line ")

	must(t, os.Remove(w.path(".gemini/settings.json")))
	w.mcpnap("import", "--yes")
	w.refuses([]string{"call", "missing"}, "was not found")
	w.awaitState("missing", proxy.Broken)
	if report, _ := w.try("doctor"); strings.Count(report, "was not found") != 1 {
		t.Errorf("want the missing command once:\n%s", report)
	}
	w.mcpnap("remove", "missing")
	mentions(t, w.mcpnap("doctor"), "Nothing is wrong")
}

func TestAuditGivesVerdictsAndChangesNothing(t *testing.T) {
	w := newWorld(t)
	npx := func(name string) any { return entry([]string{"npx", "-y", name}) }
	w.write(".claude.json", serversJSON(map[string]any{
		"thinking": npx("@modelcontextprotocol/server-sequential-thinking"), "memory": npx("@modelcontextprotocol/server-memory"),
		"browser": npx("@playwright/mcp@latest"), "git": entry([]string{"uvx", "mcp-server-git"}), "unused": entry(bridged([]string{"unused"}, "unused")),
	}))
	verdict := func(name string) string {
		for _, v := range wire.ValueOf(w.mcpnap("audit", "--json")).Get("verdicts").Items() {
			if v.Get("name").String() == name {
				return v.Get("verdict").String() + ": " + v.Get("reason").String()
			}
		}
		return ""
	}
	for name, want := range map[string]string{
		"thinking": "remove: outdated", "memory": "share: ", "browser": "isolate: it holds tabs", "git": "remove: git on your PATH", "unused": "isolate: not known",
	} {
		mentions(t, verdict(name), want)
	}
	mentions(t, w.mcpnap("audit"), "VERDICT", `"mcpnap import" would take 4 entries`)
	if files, _ := os.ReadDir(w.path(".mcpnap")); len(files) > 0 {
		t.Errorf("audit wrote %v", files)
	}

	longAgo := time.Now().AddDate(0, 0, -31)
	id := proxy.Launch{Name: "unused", Argv: []string{"unused"}}.ID()
	must(t, state.SaveServers(home.Dir(w.path(".mcpnap")), []proxy.Record{{ID: id, FirstSeen: longAgo, LastCall: longAgo}}))
	mentions(t, verdict("unused"), "remove: not called for 30 days")
}
