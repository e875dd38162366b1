package clients

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mcpnap/proxy/environ"
)

const oneServer = `{"mcpServers": {"a": {"command": "a"}}}`

func scratchFile(t *testing.T, name string) (file File, backups string) {
	dir := t.TempDir()
	file = File{Client: ClaudeCode, Path: filepath.Join(dir, name)}
	if err := os.WriteFile(file.Path, []byte(oneServer), 0o600); err != nil {
		t.Fatal(err)
	}
	return file, filepath.Join(dir, "backups")
}

func TestAWriteBetweenOursIsKept(t *testing.T) {
	file, backups := scratchFile(t, "mcp.json")
	theirs, first := strings.Replace(oneServer, "{", `{"theirs": 1, `, 1), true
	change, err := file.Edit(backups, func(d *Document) (err error) {
		if first {
			first, err = false, os.WriteFile(file.Path, []byte(theirs), 0o600)
		}
		return errors.Join(err, d.Wrap(testBridge, every))
	})
	now, _ := os.ReadFile(file.Path)
	backup, _ := os.ReadFile(change.Backup)
	if err != nil || !strings.Contains(string(now), "theirs") || !strings.Contains(string(now), BridgeProgram) || string(backup) != theirs {
		t.Errorf("got %v, the file %s and the backup %s", err, now, backup)
	}
}

func TestClaudeCodesLockIsWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file, backups := scratchFile(t, claudeFile)
		lock, began := file.Path+".lock", time.Now()
		if err := errors.Join(os.Mkdir(lock, 0o700), os.Chtimes(lock, began, began)); err != nil {
			t.Fatal(err)
		}
		time.AfterFunc(3*time.Second, func() { _ = os.Remove(lock) })
		_, err := file.Edit(backups, func(*Document) error {
			_, err := os.Stat(lock)
			return err
		})
		if _, left := os.Stat(lock); err != nil || left == nil || time.Since(began) < 3*time.Second {
			t.Errorf("after %v: %v; looking for the lock: %v", time.Since(began), err, left)
		}
	})
}

func TestLaunchImitatesTheClient(t *testing.T) {
	env := environ.Env{"HOME=/h", "USERPROFILE=/h", "A=1", "API_TOKEN=t"}
	for client, test := range map[*Client]struct {
		path, text string
		argv       []string
		passes     string
	}{
		ClaudeCode: {"f.json", `{"mcpServers": {"s": {"command": "${A}", "args": ["${B:-2}", "$A"]}}}`, []string{"1", "2", "$A"}, "1t"},
		gemini:     {"f.json", `{"mcpServers": {"s": {"command": "$A", "args": ["${A}"]}}}`, []string{"1", "1"}, "1"},
		opencode:   {"f.json", `{"mcp": {"s": {"command": ["{env:A}", "{env:B}"]}}}`, []string{"1", ""}, "1t"},
		codex:      {"f.toml", "[mcp_servers.s]\ncommand = '${A}'\nenv_vars = ['API_TOKEN']", []string{"${A}"}, "t"},
	} {
		d, err := parse(File{Client: client, Path: test.path}, test.text)
		if err != nil {
			t.Fatal(err)
		}
		l, err := d.Entries()[0].Launch(env, "/p")
		if err != nil || !slices.Equal(l.Argv, test.argv) || l.Env.Get("A")+l.Env.Get("API_TOKEN") != test.passes {
			t.Errorf("%s: got %q with %q, %v", client.Name, l.Argv, l.Env, err)
		}
	}
}
