package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"mcpnap/proxy"
)

func fileWith(t *testing.T, text string) File {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return File(path)
}

const sample = `{
  // mine
  "idle_timeout": "never",
  "memory_budget": "8GB",
  "mcpServers": {
    "my.Server": {"command": "npx", "args": ["-y", "é"], "env": {"HTTP_PROXY": "a", "http_proxy": "b"}},
    "R&D": {"mode": "shared", "idle_timeout": "3h", "enabled": false},
  },
}`

func TestLoadAsEditorsSaveIt(t *testing.T) {
	t.Setenv("MCPNAP_NOTIFY_AFTER", "2s")
	want := Config{
		Listen: "127.0.0.1:9090", RequireToken: true, Tray: true, Notifications: true, LowMemoryStop: true, MemoryBudget: 8e9,
		Engine: proxy.Settings{
			IdleTimeout: proxy.Never, NotifyAfter: 2 * time.Second, DropLauncher: true, IgnoreEnv: []string{}, RefuseMethods: []string{},
			Servers: map[string]proxy.ServerSettings{"my.Server": {}, "R&D": {Mode: proxy.Shared, IdleTimeout: 3 * time.Hour, Disabled: true}},
		},
		Defined: []Server{{Name: "my.Server", Argv: []string{"npx", "-y", "é"}, Env: map[string]string{"HTTP_PROXY": "a", "http_proxy": "b"}}},
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for _, text := range []string{sample, "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n"), utf16} {
		got, err := fileWith(t, text).Load()
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	}
}

func TestBadSettingsNameLineAndCause(t *testing.T) {
	for member, want := range map[string]string{
		`"idle_timeout": 60`:                   `idle_timeout: "60" is not a time`,
		`"listen": "0.0.0.0:9090"`:             "not a loopback address",
		`"listen": ":9090"`:                    "not a loopback address",
		`"auth": "basic"`:                      `"token" or "none"`,
		`"memory_budget": "1,5GB"`:             "not a size",
		`"ignore_env": "A"`:                    "list of strings",
		`"servers": []`:                        "must be an object",
		`"servers": {"a": {"mode": "x"}}`:      `a: mode: mode "x" is not`,
		`"servers": {"a": {"args": ["x"]}}`:    `need a "command"`,
		`"servers": {"a": {"env": {"A": 1}}}`:  "values are strings",
		`"servers": {"a": {}, "a": {}}`:        "name of its own",
		`"servers": {"a": {"enabled": "no"}}`:  "true or false",
		`"idle_timeout": "1h" "auth": "token"`: "invalid character",
	} {
		_, err := fileWith(t, "{\n"+member+"\n}").Load()
		if err == nil || !strings.Contains(err.Error(), "config.json: line 2") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want line 2 and %q", member, err, want)
		}
	}
}

func TestATypoIsAWarning(t *testing.T) {
	c, err := fileWith(t, `{"idle_timout": "1m"}`).Load()
	if diff := cmp.Diff([]string{`config.json: line 1: "idle_timout" is not a setting`}, c.Warnings); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestSetKeepsTheRestOfTheFile(t *testing.T) {
	f := fileWith(t, sample)
	for _, step := range []struct {
		name        string
		assignments []string
		want        string // empty if it must be refused
	}{
		{"R&D", []string{"mode=isolated"}, strings.Replace(sample, "shared", "isolated", 1)},
		{"R&D", []string{"mode=shared", "idle_timeout=soon"}, ""},
		{"R&D", []string{"colour=red"}, ""},
		{"R&D", []string{"mode=shared"}, sample},
		{"日本語", []string{"extra_args=--a b"}, strings.Replace(sample, "false},\n", "false},\n    \"日本語\": {\n      \"extra_args\": [\"--a\",\"b\"]\n    },\n", 1)},
		{"日本語", []string{"extra_args="}, sample},
	} {
		before, _ := os.ReadFile(string(f))
		err := f.Set(step.name, step.assignments)
		after, _ := os.ReadFile(string(f))
		if refused := step.want == ""; refused != (err != nil) || refused && string(after) != string(before) || !refused && string(after) != step.want {
			t.Fatalf("%v: %v, and the file is now:\n%s", step.assignments, err, after)
		}
	}
}

func TestABrokenFileIsNotWritten(t *testing.T) {
	f := fileWith(t, `{"servers": `)
	err := f.Set("a", []string{"enabled=false"})
	if after, _ := os.ReadFile(string(f)); err == nil || string(after) != `{"servers": ` {
		t.Errorf("got %v and %q", err, after)
	}
}
