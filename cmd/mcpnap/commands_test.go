package main

import (
	"bufio"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"mcpnap/proxy"
	"mcpnap/proxy/wire"
)

// follow runs a command that keeps printing, and returns a function that waits for a line with the given text.
func (w *world) follow(args ...string) (awaitLine func(text string)) {
	cmd := w.in(".").command(append([]string{program("mcpnap")}, args...)...)
	stdout, err := cmd.StdoutPipe()
	must(w, err)
	must(w, cmd.Start())
	w.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	lines := bufio.NewScanner(stdout)
	return func(text string) {
		w.Helper()
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return
			}
		}
		w.Fatalf("mcpnap %q ended without printing %q", args, text)
	}
}

func TestTheAppSaysWhenItHasNoTray(t *testing.T) {
	w := newWorld(t)
	w.follow()("mcpnap is running without a tray")
	mentions(t, w.mcpnap(), "already running without a tray")
	w.refuses([]string{"serve"}, "already running")
	mentions(t, w.mcpnap("status"), "No servers yet", "mcpnap import")
	w.mcpnap("quit")
	w.refuses([]string{"status"}, "not running")
	mentions(t, w.mcpnap("version"), "mcpnap dev")
}

func TestStatusJSONKeepsItsFields(t *testing.T) {
	w := newWorld(t)
	w.bridge(w.testServer("s"), "s").greeted().Run(script{})
	status := wire.ValueOf(w.mcpnap("status", "--json"))
	server := status.Get("servers").Items()[0]
	for object, fields := range map[wire.Value]string{
		status:                             "pid footprint_bytes",
		server:                             "sessions footprint_bytes rss_bytes",
		server.Get("instances").Items()[0]: "pid processes footprint_bytes stops_in_seconds",
	} {
		for field := range strings.FieldsSeq(fields) {
			if object.Get(field).Float() <= 0 {
				t.Errorf("%s is not a positive number in %s", field, object.Raw)
			}
		}
	}
	mentions(t, server.Raw, `"name": "s"`, `"state": "idle"`, `"mode": "isolated"`)
}

func TestCommandsActOnAServer(t *testing.T) {
	w := newWorld(t)
	w.configure("{\n  // mine\n  \"notify_after\": \"100ms\"\n}\n")
	w.bridge(w.testServer("s", "-index=2s"), "--mode", "shared", "s").greeted().close()
	w.mcpnap("quit") // so that only its record is left

	mentions(t, w.mcpnap("call", "s"), "echo", "Follows a script.")
	w.wantStarts("s", 1)
	watch, log := w.follow("status", "--watch"), w.follow("logs", "s", "-f")
	w.mcpnap("start", "s")
	watch("idle, stops in 1 h")
	mentions(t, w.mcpnap("call", "s", "echo", `{"text": "héllo", "stderr": 100}`), "héllo")
	watch("s is ready after")
	log("eeee")
	w.refuses([]string{"call", "s", "echo", `{"result": "{\"isError\":true,\"content\":[{\"text\":\"no good\"}]}"}`}, "no good")

	w.mcpnap("set", "s", "keep_running=true")
	if w.mcpnap("kill", "--idle"); w.server("s").State != proxy.Active {
		t.Error("a server that is kept running was killed as idle")
	}
	if w.mcpnap("kill", "--all"); w.server("s").State != proxy.Cached {
		t.Error("it still runs")
	}
	w.mcpnap("set", "s", "enabled=false")
	w.refuses([]string{"call", "s", "echo"}, "is disabled", "enabled=true")
	mentions(t, w.mcpnap("call", "s"), "is disabled")
	mentions(t, w.readIfAny(".mcpnap/config.json"), "// mine", `"keep_running": true`)

	for words, args := range map[string][]string{
		`no server is named "t"`: {"kill", "t"}, `named "u"`: {"call", "u"}, `named "v"`: {"logs", "v"}, "a name, --all or --idle": {"kill"},
		"not JSON": {"call", "s", "echo", "{"}, "not shared, project": {"set", "s", "mode=big"}, "is not one of": {"set", "s", "colour=red"},
		"usage: mcpnap start NAME": {"start"}, "unknown command": {"frobnicate"}, "not on or off": {"autostart", "maybe"},
	} {
		w.refuses(args, words)
	}
	mentions(t, w.mcpnap("__complete", "kill", ""), "s\n")
}

func TestSecretsAreNeitherShownNorStored(t *testing.T) {
	w := newWorld(t)
	server := entry(w.testServer("s", "--", "--api-key", "hush-flag", "-e", "K=hush-assigned", "https://u:hush-url@example.com/"))
	server["env"] = map[string]string{"DEMO": "hush-env"}
	w.write(".cursor/mcp.json", toJSON(map[string]any{"mcpServers": map[string]any{"s": server}}))
	shown := w.mcpnap("import", "--yes") + w.mcpnap("call", "s", "echo", `{"send": ["junk with hush-env and hush-flag"]}`)
	for _, args := range [][]string{{"status"}, {"status", "--json"}, {"audit"}, {"audit", "--json"}, {"doctor"}, {"logs", "s"}, {"remove", "s"}, {"quit"}} {
		shown += w.mcpnap(args...)
	}
	mentions(t, shown, "junk with *** and ***")
	must(t, filepath.WalkDir(w.path(".mcpnap"), func(path string, d fs.DirEntry, err error) error {
		info, _ := os.Stat(path)
		if runtime.GOOS != "windows" && info.Mode()&fs.ModeSocket == 0 && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		if d.Type().IsRegular() && !strings.Contains(path, "backups") {
			shown += path + w.readIfAny(path)
		}
		return err
	}))
	if at := strings.Index(shown, "hush"); at >= 0 {
		t.Errorf("a secret got out: %s", shown[max(0, at-200):at+20])
	}
}
