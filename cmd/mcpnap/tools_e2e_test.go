//go:build e2e && linux

package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"mcpnap/proxy/proctree"
	"mcpnap/proxy/wire"
)

// tool returns the path of something that "make tools" has installed.
func (w *world) tool(name string) string {
	path, err := filepath.Abs(filepath.Join("..", "..", ".tools", name))
	must(w, err)
	if _, err := os.Stat(path); err != nil {
		w.Fatalf("%v; run: make tools", err)
	}
	return path
}

func (w *world) npmProgram(name string) string { return w.tool("npm/node_modules/.bin/" + name) }

// npx returns the command by which users run a package. It works offline, from a cache.
func (w *world) npx(name string, args ...string) []string {
	if w.readIfAny(".npmrc") == "" {
		w.write(".npmrc", "offline=true\nupdate-notifier=false\nlogs-max=0\ncache="+w.tool("npm/cache")+"\nregistry="+w.readIfAny(w.tool("npm/registry")))
	}
	version := wire.ValueOf(w.readIfAny(w.tool("npm/package.json"))).Get("dependencies", name).String()
	return append([]string{"npx", "-y", name + "@" + version}, args...)
}

// tool calls a tool of a real server, and returns the whole result.
func (s *session) tool(name, arguments string) string {
	return s.Call("tools/call", `{"name":`+wire.Quote(name)+`,"arguments":`+arguments+`}`).Raw
}

// running returns the world's processes whose command line has the text, other than bridges.
func (w *world) running(text string) (pids []int) {
	for _, p := range w.processes() {
		if p.Name != "mcpnap-bridge" && strings.Contains(strings.Join(p.Args(), " "), text) {
			pids = append(pids, p.PID)
		}
	}
	return pids
}

func descendants(pid int) []int {
	table, _ := proctree.List()
	pids := []int{pid}
	for i := 0; i < len(pids); i++ {
		for _, p := range table {
			if p.Parent == pids[i] {
				pids = append(pids, p.PID)
			}
		}
	}
	return pids
}

// rollup sums fields of smaps_rollup in bytes, apart from the code under test.
func rollup(pids []int, fields ...string) (total float64) {
	for _, pid := range pids {
		text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/smaps_rollup")
		for _, field := range fields {
			if _, rest, ok := strings.Cut(string(text), "\n"+field+":"); ok {
				kB, _ := strconv.ParseFloat(strings.Fields(rest)[0], 64)
				total += kB * 1024
			}
		}
	}
	return total
}

func within5Percent(got, want float64) bool { return want > 0 && got >= 0.95*want && got <= 1.05*want }
