//go:build e2e && linux

package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpnap/proxy"
	"mcpnap/proxy/wire"
)

const (
	memoryServer     = "@modelcontextprotocol/server-memory"
	filesystemServer = "@modelcontextprotocol/server-filesystem"
	everythingServer = "@modelcontextprotocol/server-everything"
)

func TestE2ESeventeenSessionsShareOneMemoryServer(t *testing.T) {
	for name, test := range map[string]struct {
		flags    []string
		ownSetup bool
	}{"by --mode": {flags: []string{"--mode", "shared"}}, "by the catalog": {ownSetup: true}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			var sessions []*session
			for i := range 17 {
				folder := fmt.Sprint("project", i)
				env := []string{"MEMORY_FILE_PATH=" + w.path("memory.jsonl"), fmt.Sprint("TERM_SESSION_ID=", i), fmt.Sprint("TMUX_PANE=%", i), "PWD=" + w.path(folder)}
				if test.ownSetup {
					env = append(env, "PATH="+w.folder(folder+"/bin")+":"+w.env.Get("PATH"), "DATABASE_URL="+folder, fmt.Sprintf("EXPORT_%d=1", i))
				}
				sessions = append(sessions, w.in(folder, env...).bridge(w.npx(memoryServer), append(test.flags, "memory")...).greeted())
			}
			sessions[0].tool("create_entities", `{"entities":[{"name":"heron","entityType":"bird","observations":[]}]}`)
			for _, s := range sessions {
				mentions(t, s.tool("read_graph", "{}"), "heron")
			}
			if s, pids := w.server("memory"), w.running("server-memory"); s.Sessions != 17 || len(s.Instances) != 1 || len(pids) != 1 {
				t.Fatalf("%d sessions have %d instances, in processes %v", s.Sessions, len(s.Instances), pids)
			}
			w.mcpnap("set", "memory", "idle_timeout=500ms")
			if w.awaitState("memory", proxy.Cached); len(w.running("server-memory")) > 0 {
				t.Fatal("a process outlived the idle stop")
			}
			for _, s := range sessions {
				mentions(t, s.tool("read_graph", "{}"), "heron")
			}
		})
	}
}

func TestE2EGoplsSleepsAndWakes(t *testing.T) {
	w := newWorld(t)
	repository, err := filepath.Abs("../..")
	must(t, err)
	caches, err := exec.Command("go", "env", "GOMODCACHE", "GOCACHE").Output()
	must(t, err)
	modules, builds, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")
	w.write(".config/go/telemetry/mode", "off")
	s := w.in(repository, "GOMODCACHE="+modules, "GOCACHE="+builds, "GOPROXY=off").bridge([]string{w.tool("bin/gopls"), "mcp"}, "gopls").greeted()
	if w.awaitState("gopls", proxy.Cached); !slices.Contains(s.Tools(), "go_search") || len(w.running("gopls")) > 0 {
		t.Fatal("it does not list its tools in its sleep")
	}
	mentions(t, s.tool("go_search", `{"query":"FolderAsRoots"}`), "proxy/roots.go")
	w.mcpnap("set", "gopls", "idle_timeout=200ms")
	if w.awaitState("gopls", proxy.Cached); len(w.running("gopls")) > 0 {
		t.Error("gopls outlived the stop")
	}
}

func TestE2EProjectsCannotSeeEachOthersFolder(t *testing.T) {
	w := newWorld(t)
	sessions := map[string]*session{}
	for _, name := range []string{"a", "b"} {
		w.write(name+"/file", "text of "+name)
		sessions[name] = w.bridge(w.npx(filesystemServer), "--mode", "project", "files")
		sessions[name].Roots = proxy.FolderAsRoots(w.path(name))
		sessions[name].Initialize()
	}
	for own, other := range map[string]string{"a": "b", "b": "a"} {
		mentions(t, sessions[own].tool("read_text_file", toJSON(map[string]string{"path": w.path(own + "/file")})), "text of "+own)
		mentions(t, sessions[own].tool("read_text_file", toJSON(map[string]string{"path": w.path(other + "/file")})), "Access denied")
	}
}

// clockTime is the one thing that the everything server says differently each time.
var clockTime = regexp.MustCompile(`\d+:\d\d:\d\d`)

// exercise takes the everything server through most of the protocol, and returns all that it says.
func exercise(s *session) (said []string) {
	note := func(m wire.Message) {
		said = append(said, clockTime.ReplaceAllString(m.Params.Raw+m.Result.Raw+m.Error.Raw, "TIME"))
	}
	ask := func(method, params string) { note(s.Answer(s.Begin(method, params))) }
	call := func(name, arguments string) string {
		return s.Begin("tools/call", `{"name":"`+name+`","arguments":`+arguments+`}`)
	}
	s.Initialize()
	note(s.Answer(call("echo", `{"message":"<é> \u2028 1.0"}`)))
	for _, method := range []string{"ping", "tools/list", "prompts/list", "resources/list", "resources/templates/list", "no/such-method"} {
		ask(method, "")
	}
	ask("logging/setLevel", `{"level":"emergency"}`)
	ask("prompts/get", `{"name":"args-prompt","arguments":{"city":"Oslo"}}`)
	ask("completion/complete", `{"ref":{"type":"ref/prompt","name":"completable-prompt"},"argument":{"name":"department","value":"E"}}`)
	for _, method := range []string{"resources/read", "resources/subscribe", "resources/unsubscribe"} {
		ask(method, `{"uri":"demo://resource/static/document/features.md"}`)
	}
	ask("resources/read", `{"uri":"demo://nothing"}`)
	for _, tool := range [][2]string{
		{"get-sum", `{"a":1,"b":2.5}`}, {"get-sum", `{"a":"x"}`}, {"get-tiny-image", "{}"}, {"get-structured-content", `{"location":"Chicago"}`}, {"no-such-tool", "{}"},
	} {
		note(s.Answer(call(tool[0], tool[1])))
	}
	long := call("trigger-long-running-operation", `{"duration":0.2,"steps":2}`)
	note(s.Progress(long))
	note(s.Progress(long))
	note(s.Answer(long))
	for _, round := range [][3]string{
		{"trigger-sampling-request", "sampling/createMessage", `{"role":"assistant","model":"m","content":{"type":"text","text":"hi"}}`},
		{"trigger-elicitation-request", "elicitation/create", `{"action":"decline"}`},
	} {
		id := call(round[0], `{"prompt":"p"}`)
		question := s.Next(round[1])
		note(question)
		s.Send(wire.Result(question.ID.Raw, round[2]))
		note(s.Answer(id))
	}
	return said
}

func TestE2ETheEverythingServerAnswersAlikeThroughUs(t *testing.T) {
	w := newWorld(t)
	direct := w.in(".").connect(w.npx(everythingServer)...)
	want := exercise(direct)
	direct.close()
	for _, mode := range []string{"shared", "shared", "project", "isolated"} { // cold, then warm and running
		if diff := cmp.Diff(want, exercise(w.bridge(w.npx(everythingServer), "--mode", mode, "everything"))); diff != "" {
			t.Errorf("%s: %s", mode, diff)
		}
	}
}

func TestE2EServersAnswerAlikeWithoutTheirLauncher(t *testing.T) {
	w := newWorld(t)
	servers := w.fiveServers()
	answers := func(wantLaunchers int) (said []string) {
		for _, server := range servers {
			s := w.bridge(server.argv, server.name).greeted()
			said = append(said, s.Call("tools/list", "").Raw, s.Answer(s.Begin("tools/call", server.call)).Text)
		}
		if got := len(w.running("npm exec")); got != wantLaunchers {
			t.Fatalf("%d launchers run, want %d\n%s", got, wantLaunchers, w.mcpnap("logs", "memory"))
		}
		w.mcpnap("quit")
		return said
	}
	dropped := answers(0)
	w.configure(`{"drop_launcher": false}`)
	if diff := cmp.Diff(answers(len(servers)), dropped); diff != "" {
		t.Error(diff)
	}
}

type realServer struct {
	name string
	argv []string
	call string // params that wake it, and need no network
}

func (w *world) fiveServers() []realServer {
	return []realServer{
		{"memory", w.npx(memoryServer), `{"name":"search_nodes","arguments":{"query":"none"}}`},
		{"files", w.npx(filesystemServer, w.folder("files")), `{"name":"list_allowed_directories","arguments":{}}`},
		{"thinking", w.npx("@modelcontextprotocol/server-sequential-thinking"),
			`{"name":"sequentialthinking","arguments":{"thought":"t","thoughtNumber":1,"totalThoughts":1,"nextThoughtNeeded":false}}`},
		{"everything", w.npx(everythingServer), `{"name":"echo","arguments":{"message":"m"}}`},
		{"context7", w.npx("@upstash/context7-mcp"), `{"name":"no-such-tool","arguments":{}}`},
	}
}

func (w *world) buildSDKServer() string {
	output, err := exec.Command("go", "build", "-o", w.path("everything-server"), "github.com/modelcontextprotocol/go-sdk/conformance/everything-server").CombinedOutput()
	if err != nil {
		w.Fatalf("%v: %s", err, output)
	}
	return w.path("everything-server")
}

// scoredPasses leaves out the scenarios that the suite runs and does not score.
func scoredPasses(report string) (n int) {
	summary, unscored, _ := strings.Cut(report, "Not scored for")
	for _, match := range regexp.MustCompile(`(?m)^✓ (\S+): `).FindAllStringSubmatch(summary, -1) {
		if !strings.Contains(unscored, " "+match[1]+" (") {
			n++
		}
	}
	return n
}

func TestE2EConformance(t *testing.T) {
	for version, want := range map[string]int{"2025-11-25": 30, "2026-07-28": 37} {
		t.Run(version, func(t *testing.T) {
			w := newWorld(t)
			w.serveHTTP(map[string]any{"auth": "none"}, map[string]any{"s": entry([]string{w.buildSDKServer()})})
			for _, state := range []proxy.State{proxy.Fresh, proxy.Cached} {
				w.awaitState("s", state)
				report := w.in(".").run(w.npmProgram("conformance"), "server", "--url", w.endpoint("s").url, "--requirements", version)
				if got := scoredPasses(report); got != want {
					t.Fatalf("%d of %d pass when it is %s:\n%s", got, want, state, report)
				}
				w.mcpnap("quit")
				w.startApp()
			}
		})
	}
}

func TestE2ETheOfficialClientWorksBothWays(t *testing.T) {
	w := newWorld(t)
	server := []string{w.buildSDKServer()}
	w.serveHTTP(map[string]any{"auth": "none"}, map[string]any{"web": entry(server)})
	for _, transport := range []mcp.Transport{
		&mcp.CommandTransport{Command: w.in(".").command(bridged(server, "s")...)}, &mcp.StreamableClientTransport{Endpoint: w.endpoint("web").url},
	} {
		s, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
		must(t, err)
		result, err := s.CallTool(t.Context(), &mcp.CallToolParams{Name: "test_simple_text"})
		must(t, err)
		mentions(t, toJSON(result), "simple text")
		must(t, s.Close())
	}
}

func TestE2EAuditAgreesWithTheKernel(t *testing.T) {
	w := newWorld(t)
	servers := w.fiveServers()[:2]
	entries := map[string]any{}
	for _, server := range servers {
		entries[server.name] = entry(server.argv)
	}
	w.write(".claude.json", serversJSON(entries))
	var roots []int
	for _, server := range append(servers, servers...) {
		roots = append(roots, w.in(".").connect(server.argv...).greeted().cmd.Process.Pid)
	}
	// Other tests' servers share pages with these, so the two readings can be apart for a while.
	w.await("audit to agree with smaps_rollup", func() bool {
		var got, processes float64
		var pids []int
		for _, session := range wire.ValueOf(w.mcpnap("audit", "--json")).Get("sessions").Items() {
			for _, found := range session.Get("servers").Items() {
				if pid := int(found.Get("pid").Float()); slices.Contains(roots, pid) && found.Get("importable").True() {
					got, processes, pids = got+found.Get("footprint_bytes").Float(), processes+found.Get("processes").Float(), append(pids, descendants(pid)...)
				}
			}
		}
		return len(pids) == len(w.running("server-")) && int(processes) == len(pids) && within5Percent(got, rollup(pids, "Pss", "SwapPss"))
	})
	mentions(t, w.mcpnap("audit"), "npx wrappers", "█", "That frees about")
	mentions(t, w.mcpnap("import", "--yes", "--no-warm"), "Restart these to free")
}
