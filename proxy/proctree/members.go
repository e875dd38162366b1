package proctree

import (
	"maps"
	"os"
	"slices"
	"strings"

	"mcpnap/proxy/environ"
)

// update recomputes the members of the tree. The Tracker's lock is held.
func (tr *Tree) update(table []Process, children map[int][]Process, markOf func(Process) string) {
	found := map[int]Process{}
	var descend func(p Process, into map[int]Process)
	descend = func(p Process, into map[int]Process) {
		if _, seen := into[p.PID]; seen {
			return
		}
		into[p.PID] = p
		for _, child := range children[p.PID] {
			if child.started >= p.started { // else its parent's pid was reused
				descend(child, into)
			}
		}
	}
	grouped := tr.group.contains()
	for _, p := range table {
		if holds(tr.members, p) || holds(tr.spared, p) || p.started >= tr.since && (grouped(p) || markOf(p) == tr.mark) {
			descend(p, found)
		}
	}

	spared := map[int]Process{}
	for _, p := range found {
		// An exec changes the name, and then the question must be asked again.
		judged := tr.members[p.PID].Name == p.Name && holds(tr.members, p)
		if holds(tr.spared, p) || !judged && p.PID != tr.pid && isSpared(p, tr.spare) {
			descend(p, spared)
		}
	}
	maps.DeleteFunc(found, func(_ int, p Process) bool { return holds(spared, p) })

	changed := !maps.Equal(found, tr.members) || !maps.Equal(spared, tr.spared)
	if tr.members, tr.spared = found, spared; changed {
		tr.writeRecord()
	}
}

func holds(set map[int]Process, p Process) bool {
	known, ok := set[p.PID]
	return ok && known.started == p.started
}

var (
	browsers = []string{
		"firefox*", "chrome", "chrome.exe", "chrome_crashpad*", "chromium*", "google-chrome*", "google chrome*",
		"brave", "brave.exe", "brave?browser*", "msedge", "msedge.exe", "microsoft?edge*",
		"vivaldi*", "opera", "opera.exe", "safari", "arc", "zen", "zen-bin", "zen.exe",
	}
	automationFlags = []string{
		"--remote-debugging-*", "-remote-debugging-*", "--headless*", "-headless", "--enable-automation",
		"--marionette", "-marionette", "-juggler-pipe",
		"--type=*", "-contentproc", // a browser's own helpers share the fate of their parent
	}
)

// isSpared reports whether p was started by the server and yet is not its own:
// mcpnap, a browser opened for the user, or a match for one of the patterns.
// A pattern fits the process's name as a glob, or its command line as a part.
func isSpared(p Process, patterns []string) bool {
	name := strings.ToLower(p.Name)
	if p.PID == os.Getpid() || IsApp(p) || environ.Match(patterns, p.Name) {
		return true
	}
	isBrowser := environ.Match(browsers, name)
	if !isBrowser && len(patterns) == 0 {
		return false
	}
	line := strings.Join(p.Args(), " ")
	isAutomated := slices.ContainsFunc(strings.Fields(line), func(arg string) bool { return environ.Match(automationFlags, arg) })
	return isBrowser && !isAutomated ||
		slices.ContainsFunc(patterns, func(pattern string) bool { return pattern != "" && strings.Contains(line, pattern) })
}
