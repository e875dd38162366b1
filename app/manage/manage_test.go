package manage

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"mcpnap/app/clients"
	"mcpnap/app/config"
	"mcpnap/app/jsonc"
	"mcpnap/proxy/home"
)

// formats has a user's file of each syntax, with a server named "a".
var formats = map[string]string{
	".claude.json":          "{\n  \"mcpServers\": {\n    \"a\": {\"command\": \"one\"}\n  }\n}\n",
	".gemini/settings.json": "{ // mine\n  \"mcpServers\": {\n    \"a\": {\"command\": \"one\"},\n  },\n}\n",
	".codex/config.toml":    "# mine\n\n[mcp_servers.a]\ncommand = \"one\"\n",
}

type user struct {
	Manager
	t           *testing.T
	dir, bridge string
}

func newUser(t *testing.T) *user {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	u := &user{t: t, dir: dir}
	u.check(err)
	u.Manager = Manager{Home: home.Dir(u.path(".mcpnap")), Config: config.File(u.path(".mcpnap/config.json")), Env: []string{"HOME=" + dir, "USERPROFILE=" + dir}}
	u.bridge = u.write("bin/"+clients.BridgeProgram, "")
	return u
}

func (u *user) check(errs ...error) {
	u.t.Helper()
	if err := errors.Join(errs...); err != nil {
		u.t.Fatal(err)
	}
}

func (u *user) path(name string) string { return filepath.Join(u.dir, filepath.FromSlash(name)) }

func (u *user) write(name, text string) string {
	u.check(home.WriteFile(u.path(name), []byte(text)))
	return u.path(name)
}

func (u *user) read(name string) string {
	data, _ := os.ReadFile(u.path(name))
	return string(data)
}

func (u *user) want(name, text string) {
	u.t.Helper()
	if got := u.read(name); got != text {
		u.t.Fatalf("%s is\n%s\nwant\n%s", name, got, text)
	}
}

func (u *user) isManaged(name string) bool {
	return strings.Contains(u.read(name), clients.BridgeProgram)
}

func (u *user) importAll(inPlace bool, named ...string) Plan {
	u.t.Helper()
	plan, err := u.Plan(named, inPlace)
	results, importErr := u.Import(plan, u.bridge)
	u.check(err, importErr, Failures(results))
	return plan
}

func (u *user) restore() {
	u.t.Helper()
	results, err := u.Restore(nil)
	u.check(err, Failures(results))
}

// repository makes a project whose files git tracks.
func (u *user) repository(name string) {
	for _, args := range [][]string{{"init", "-q"}, {"add", "."}} {
		git := exec.Command("git", args...)
		git.Dir, git.Env = u.path(name), u.Env
		u.check(git.Run())
	}
}

func TestEachFileHasItsOwnOutcome(t *testing.T) {
	for name, text := range formats {
		u := newUser(t)
		truncated, _, _ := strings.Cut(text, "one")
		u.write(name, truncated)
		u.write(".cursor/mcp.json", formats[".claude.json"])
		outcomes := map[string]error{}
		for _, file := range u.importAll(false, u.write("empty.json", ""), u.path("missing.json")).Files {
			outcomes[file.File.Path] = file.Err
		}
		if len(outcomes) != 4 || outcomes[u.path(name)] == nil || !strings.Contains(outcomes[u.path(name)].Error(), "line ") ||
			!errors.Is(outcomes[u.path("missing.json")], os.ErrNotExist) || !u.isManaged(".cursor/mcp.json") {
			t.Errorf("%s: %v", name, outcomes)
		}
		u.want(name, truncated)
	}
}

func TestAHandEditSurvivesRestoreAndUndo(t *testing.T) {
	for name, text := range formats {
		u := newUser(t)
		u.write(name, text)
		u.importAll(false)
		if again := u.importAll(false); !u.isManaged(name) || len(again.Changes()) > 0 {
			t.Fatalf("%s, imported twice:\n%s", name, u.read(name))
		}
		u.write(name, strings.Replace(u.read(name), `"one"`, `"two"`, 1))
		u.restore()
		u.want(name, strings.Replace(text, `"one"`, `"two"`, 1))

		_, err := u.Remove(Target{Name: "a"})
		if u.check(err); len(u.Survey().Entries) > 0 {
			t.Fatalf("%s still lists it", name)
		}
		u.write(name, "\n\n\n"+u.read(name))
		_, results, err := u.Undo()
		u.check(err, Failures(results))
		if entries := u.Survey().Entries; len(entries) != 1 || entries[0].Argv[0] != "two" || !strings.HasPrefix(u.read(name), "\n\n\n") {
			t.Errorf("after undo, %s is\n%s", name, u.read(name))
		}
	}
}

func TestUndoAfterRestoreNeedsNoBridge(t *testing.T) {
	for name, text := range formats {
		u := newUser(t)
		u.write(name, text)
		u.importAll(false)
		_, err := u.Remove(Target{Name: "a"})
		u.check(err)
		u.restore()
		_, results, err := u.Undo()
		u.check(err, Failures(results))
		u.want(name, text)
	}
}

func TestUndoAfterRestoreLeavesALaterNamesakeManaged(t *testing.T) {
	u := newUser(t)
	u.write(".claude.json", formats[".claude.json"])
	u.importAll(false)
	_, err := u.Remove(Target{Name: "a"})
	u.check(err)
	u.restore()
	u.write(".cursor/mcp.json", formats[".claude.json"])
	u.importAll(false)
	_, results, err := u.Undo()
	u.check(err, Failures(results))
	if u.want(".claude.json", formats[".claude.json"]); !u.isManaged(".cursor/mcp.json") {
		t.Error("the namesake was restored too")
	}
}

func TestUndoIntoAnEditedFileKeepsTheEntrysLayout(t *testing.T) {
	u := newUser(t)
	text := "{\n  \"mcpServers\": {\n    \"a\": {\n      \"command\": \"one\",\n      \"args\": [\"x\", \"y\"]\n    }\n  }\n}\n"
	u.write(".cursor/mcp.json", text)
	_, err := u.Remove(Target{Name: "a"})
	u.check(err)
	u.write(".cursor/mcp.json", "// mine\n"+u.read(".cursor/mcp.json"))
	_, results, err := u.Undo()
	u.check(err, Failures(results))
	u.want(".cursor/mcp.json", "// mine\n"+text)
}

func TestALinkedFileStaysLinked(t *testing.T) {
	for name, text := range formats {
		u := newUser(t)
		target := u.write("dotfiles/file", text)
		u.check(os.Chmod(target, 0o640), os.MkdirAll(filepath.Dir(u.path(name)), 0o700), os.Symlink(target, u.path(name)))
		u.importAll(false)
		link, _ := os.Readlink(u.path(name))
		info, err := os.Stat(target)
		if u.check(err); link != target || !u.isManaged("dotfiles/file") || runtime.GOOS != "windows" && info.Mode() != 0o640 {
			t.Errorf("%s links to %q, of mode %v", name, link, info.Mode())
		}
	}
}

func TestATrackedFileIsShadowedAndNeverEdited(t *testing.T) {
	u := newUser(t)
	shared := `{"mcpServers": {"yes": {"command": "one"}, "unasked": {"command": "two"}}}`
	u.write("repo/.mcp.json", shared)
	u.write("repo/.cursor/mcp.json", shared)
	u.repository("repo")
	key := jsonc.Encode(clients.ProjectKey(u.path("repo")))
	own := "{\n  \"projects\": {\n    " + key + ": {\n      \"enabledMcpjsonServers\": [\"yes\"]\n    }\n  }\n}\n"
	u.write(".claude.json", own)

	if changes := u.importAll(false, u.path("repo/.cursor/mcp.json")).Changes(); len(changes) != 1 || changes[0].Kind != Shadow || changes[0].Entry.Name != "yes" {
		t.Fatalf("got %+v", changes)
	}
	u.want("repo/.mcp.json", shared)
	u.want("repo/.cursor/mcp.json", shared)

	shared = strings.Replace(shared, "one", "updated", 1)
	u.write("repo/.mcp.json", shared)
	if changes := u.importAll(false).Changes(); len(changes) != 1 || !changes[0].Outdated || !strings.Contains(u.read(".claude.json"), "updated") {
		t.Fatalf("a teammate's change gave %+v", changes)
	}

	_, err := u.Remove(Target{Name: "yes", Command: []string{"updated"}})
	if u.check(err); u.isManaged(".claude.json") || !strings.Contains(u.read(".claude.json"), clients.DisabledKey) {
		t.Fatalf("after remove:\n%s", u.read(".claude.json"))
	}
	_, _, err = u.Undo()
	u.check(err)
	u.restore()
	u.want(".claude.json", own)
	u.want("repo/.mcp.json", shared)

	if u.importAll(true, u.path("repo/.cursor/mcp.json")); !u.isManaged("repo/.cursor/mcp.json") {
		t.Error("--in-place left a named file")
	}
}

func TestARepositoryCannotApproveItself(t *testing.T) {
	u := newUser(t)
	u.Dir = filepath.Dir(u.write("cloned/.mcp.json", `{"mcpServers": {"a": {"command": "one"}}}`))
	u.write("cloned/.claude/settings.json", `{"enableAllProjectMcpServers": true}`)
	u.write("cloned/opencode.json", `{"mcp": {"b": {"command": [`+jsonc.Encode(u.bridge)+`, "b", "--", "two"]}}}`)
	if plan := u.importAll(false); len(plan.Steps) != 2 || len(plan.Changes())+len(u.Warmings(nil)) > 0 {
		t.Errorf("got %+v", plan)
	}
}

func TestALaterReleasesLedgerIsNotOverwritten(t *testing.T) {
	u := newUser(t)
	u.write(".mcpnap/state/imports.json", `{"version": 2}`)
	if _, err := u.Restore(nil); err == nil || !strings.Contains(err.Error(), "later release") {
		t.Errorf("got %v", err)
	}
	u.want(".mcpnap/state/imports.json", `{"version": 2}`)
}
