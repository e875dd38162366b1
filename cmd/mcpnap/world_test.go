package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"mcpnap/app/control"
	"mcpnap/proxy"
	"mcpnap/proxy/environ"
	"mcpnap/proxy/home"
	"mcpnap/proxy/proctree"
)

const patience = 90 * time.Second

// A world is a user with a scratch HOME, no desktop and almost no environment.
// When its test ends, none of its processes may be left.
type world struct {
	testing.TB
	dir string
	env environ.Env
}

func newWorld(t testing.TB) *world {
	if t, ok := t.(*testing.T); ok {
		t.Parallel()
	}
	dir, err := os.MkdirTemp("", "nap")
	must(t, err)
	w := &world{TB: t}
	w.dir, err = filepath.EvalSymlinks(dir)
	must(t, err)
	w.env = environ.Env(os.Environ()).Keep(func(name string) bool {
		return environ.Match([]string{"PATH", "SystemRoot", "PATHEXT", "COMSPEC", "TEMP"}, name)
	})
	w.env = append(w.env, "HOME="+w.dir, "USERPROFILE="+w.dir, "APPDATA="+w.path(".config"), "SHELL=/bin/sh", "GORACE=atexit_sleep_ms=0",
		"DBUS_SESSION_BUS_ADDRESS=unix:path="+w.path("no-bus"))
	if runtime.GOOS != "linux" { // where no variable hides the real desktop
		w.env = append(w.env, "MCPNAP_TRAY=false", "MCPNAP_NOTIFICATIONS=false")
	}
	t.Cleanup(w.end)
	return w
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *world) end() {
	defer os.RemoveAll(w.dir)
	_, _ = w.try("quit")
	for limit := time.Now().Add(10 * time.Second); len(w.processes()) > 0 && time.Now().Before(limit); {
		time.Sleep(20 * time.Millisecond)
	}
	for _, p := range w.processes() {
		w.Errorf("process %d is left: %q", p.PID, p.Args())
		kill(p.PID)
	}
	logs := w.readIfAny(".mcpnap/mcpnap.log") + w.readIfAny(".mcpnap/stderr.log")
	for report := range strings.SplitSeq(logs, "==================") {
		if isOurRace(report) || strings.Contains(report, "panic") {
			w.Errorf("the app raced or panicked:\n%s", report)
		}
	}
	if w.Failed() {
		w.Logf("the app's logs:\n%s", logs[max(0, len(logs)-6000):])
	}
}

// libraryRaces are the two ends of each race that any use of systray has.
var libraryRaces = [][2]string{
	// The menu's revision is bumped under one lock and read under another.
	{"systray.refresh()", "systray.(*tray).GetLayout()"},
	// The icon is replaced while a panel's copy is encoded. The signal that follows has the panel ask again.
	{"systray.SetIcon()", "dbus/v5.(*Conn).handleCall()"},
}

func isOurRace(report string) bool {
	return strings.Contains(report, "DATA RACE") && !slices.ContainsFunc(libraryRaces, func(ends [2]string) bool {
		return strings.Contains(report, ends[0]) && strings.Contains(report, ends[1])
	})
}

// processes returns those that were started with this world's HOME.
func (w *world) processes() []proctree.Process {
	table, err := proctree.List()
	must(w, err)
	return slices.DeleteFunc(table, func(p proctree.Process) bool {
		return !slices.Contains(environment(p), "HOME="+w.dir)
	})
}

func environment(p proctree.Process) []string {
	env, _ := (&process.Process{Pid: int32(p.PID)}).Environ()
	return env
}

func kill(pid int) {
	if p, err := os.FindProcess(pid); err == nil {
		_ = p.Kill()
	}
}

func anyAlive(pids ...int) bool {
	table, _ := proctree.List()
	return slices.ContainsFunc(table, func(p proctree.Process) bool { return slices.Contains(pids, p.PID) })
}

func (w *world) path(name string) string { return environ.Abs(filepath.FromSlash(name), w.dir) }

func (w *world) folder(name string) string {
	must(w, os.MkdirAll(w.path(name), 0o700))
	return w.path(name)
}

func (w *world) write(name, text string) string {
	must(w, os.MkdirAll(filepath.Dir(w.path(name)), 0o700))
	must(w, home.Replace(w.path(name), []byte(text), 0o700, nil))
	return w.path(name)
}

func (w *world) readIfAny(name string) string {
	data, _ := os.ReadFile(w.path(name))
	return string(data)
}

func (w *world) configure(settings string) { w.write(".mcpnap/config.json", settings) }

// in returns the same user in another terminal.
func (w *world) in(folder string, variables ...string) *terminal {
	return &terminal{w, w.folder(folder), append(slices.Clone(w.env), variables...)}
}

type terminal struct {
	*world
	cwd       string
	variables environ.Env
}

func (t *terminal) command(argv ...string) *exec.Cmd {
	path, err := t.variables.LookPath(argv[0], t.cwd)
	must(t, err)
	cmd := exec.Command(path, argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = t.cwd, t.variables, 5*time.Second
	return cmd
}

// run runs a program that must succeed, and returns all that it printed.
func (t *terminal) run(argv ...string) string {
	t.Helper()
	output, err := t.command(argv...).CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", argv, err, output)
	}
	return string(output)
}

func (t *terminal) mcpnap(args ...string) string {
	t.Helper()
	return t.run(append([]string{program("mcpnap")}, args...)...)
}

func (w *world) mcpnap(args ...string) string {
	w.Helper()
	return w.in(".").mcpnap(args...)
}

func (w *world) try(args ...string) (string, error) {
	output, err := w.in(".").command(append([]string{program("mcpnap")}, args...)...).CombinedOutput()
	return string(output), err
}

// refuses runs a command that must fail and mention the words.
func (w *world) refuses(args []string, words ...string) {
	w.Helper()
	output, err := w.try(args...)
	if err == nil {
		w.Errorf("mcpnap %q succeeded: %s", args, output)
	}
	mentions(w, output, words...)
}

func mentions(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("%q is missing from:\n%.6000s", word, text)
		}
	}
}

// startApp starts the app in the background and returns its pid.
func (w *world) startApp() int {
	w.Helper()
	w.mcpnap("--detach")
	return w.status().PID
}

func (w *world) crashApp() {
	pid := w.status().PID
	kill(pid)
	w.await("the app to die", func() bool { return !anyAlive(pid) })
}

func (w *world) status() control.Status {
	w.Helper()
	response, err := control.Ask(w.Context(), home.Dir(w.path(".mcpnap")), control.Request{Action: control.GetStatus})
	must(w, err)
	return response.Status
}

// server returns the zero status if there is none of that name.
func (w *world) server(name string) (found proxy.ServerStatus) {
	w.Helper()
	for _, s := range w.status().Servers {
		if s.Name == name {
			found = s
		}
	}
	return found
}

// await polls for something that other processes bring about.
func (w *world) await(what string, happened func() bool) {
	w.Helper()
	for limit := time.Now().Add(patience); !happened(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(limit) {
			status, _ := w.try("status")
			w.Fatalf("gave up waiting for %s\n%s", what, status)
		}
	}
}

func (w *world) awaitState(name string, state proxy.State) {
	w.Helper()
	w.await(name+" to be "+string(state), func() bool { return w.server(name).State == state })
}

// testServer returns a command whose processes write the journal of that name.
func (w *world) testServer(journal string, flags ...string) []string {
	return append([]string{program("testserver"), "-journal=" + w.path(journal+".journal")}, flags...)
}

// journal returns the pid of each line that begins with event, such as "start" or "child".
func (w *world) journal(name, event string) (pids []int) {
	for line := range strings.Lines(w.readIfAny(name + ".journal")) {
		if field, rest, _ := strings.Cut(line, " "); strings.HasPrefix(rest, event) {
			pid, _ := strconv.Atoi(field)
			pids = append(pids, pid)
		}
	}
	return pids
}

func (w *world) wantStarts(journal string, want int) {
	w.Helper()
	if got := len(w.journal(journal, "start")); got != want {
		w.Fatalf("%s was started %d times, want %d:\n%s", journal, got, want, w.readIfAny(journal+".journal"))
	}
}

func toJSON(v any) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v)
	return strings.TrimSpace(text.String())
}

// entry returns a server as the clients' configs and ours write it.
func entry(argv []string) map[string]any {
	return map[string]any{"command": argv[0], "args": argv[1:]}
}
