//go:build cgo || !darwin

package tray

import (
	"slices"

	"mcpnap/app/control"
	"mcpnap/app/format"
	"mcpnap/assets"
	"mcpnap/proxy"
)

const (
	problemSlots = 3
	rowSlots     = 8  // are added at a time
	longMenu     = 15 // rows, from which a running one may be out of sight
	maxPlanLines = 20
	maxLabel     = 110
)

type kind int

const (
	plain kind = iota
	checkbox
	separator
)

// An item is hidden if it has no label, and greyed out if it leads nowhere.
type item struct {
	kind     kind
	label    string
	checked  bool
	click    *control.Request
	children []item
}

type model struct {
	icon    assets.Icon
	title   string // beside the icon, on macOS
	tooltip string
	items   []item
}

func modelOf(s control.Status) model {
	m := model{icon: iconOf(s), tooltip: "mcpnap: " + format.Totals(s)}
	if s.Footprint > 0 {
		m.title = format.Bytes(s.Footprint)
	}
	m.items = slices.Concat(header(s), []item{{kind: separator}}, rows(s), []item{{kind: separator}}, footer(s))
	return m
}

// inState reports whether any server, or any instance of one, is in the given state.
func inState(s control.Status, state proxy.State) bool {
	return slices.ContainsFunc(s.Servers, func(server proxy.ServerStatus) bool {
		return server.State == state || slices.ContainsFunc(server.Instances, func(in proxy.InstanceStatus) bool { return in.State == state })
	})
}

func iconOf(s control.Status) assets.Icon {
	switch {
	case inState(s, proxy.Spawning):
		return assets.Spawning
	case inState(s, proxy.Broken) || len(s.Problems) > 0:
		return assets.Failed
	case len(s.Running()) > 0:
		return assets.Running
	}
	return assets.Asleep
}

// lines returns exactly n slots of text.
func lines(n int, texts ...string) []item {
	items := make([]item, n)
	for i, text := range texts[:min(n, len(texts))] {
		items[i].label = text
	}
	return items
}

func header(s control.Status) []item {
	var names, problems []string
	for _, server := range s.Running() {
		names = append(names, server.Name)
	}
	running := ""
	if len(s.Servers) > longMenu && len(names) > 0 {
		running = "Running: " + format.Some(names)
	}
	for _, problem := range s.Problems {
		problems = append(problems, "⚠ "+problem)
	}
	return slices.Concat(lines(4, format.Totals(s), format.System(s.System), running, s.Extras.Outcome), lines(problemSlots, problems...))
}

func rows(s control.Status) []item {
	items := make([]item, (len(s.Servers)/rowSlots+1)*rowSlots)
	for i, server := range s.Servers {
		items[i] = row(server, format.Name(server, s.Servers))
	}
	advice := ""
	if len(s.Servers) == 0 && s.Extras.Importable > 0 {
		advice = "Choose Import servers below to put your clients' servers to sleep"
	} else if len(s.Servers) == 0 {
		advice = "Add a server to your MCP client, then run: mcpnap import"
	}
	return append(items, item{label: advice})
}

func footer(s control.Status) []item {
	killIdle := item{label: "Kill all idle"}
	if inState(s, proxy.Idle) {
		killIdle.click = &control.Request{Action: control.KillIdle}
	}
	undo := item{click: &control.Request{Action: control.Undo}}
	if s.Extras.Undo != "" {
		undo.label = "Undo remove " + s.Extras.Undo
	}
	atLogin := item{kind: checkbox, label: "Start at login", checked: s.Extras.Autostart, click: &control.Request{Action: control.AutostartOn}}
	if atLogin.checked {
		atLogin.click.Action = control.AutostartOff
	}
	return []item{
		killIdle, importItem(s.Extras), undo, atLogin,
		{label: "Open settings", click: &control.Request{Action: control.OpenSettings}},
		{label: "Quit", click: &control.Request{Action: control.Quit}},
	}
}

func importItem(x control.Extras) item {
	label, apply := "Import servers…", item{label: "Nothing to import"}
	if x.Importable > 0 {
		label += " (" + format.Count(x.Importable, "entry") + " not managed yet)"
		apply = item{label: "Apply", click: &control.Request{Action: control.Import}}
	}
	plan := x.Plan
	if len(plan) > maxPlanLines {
		plan = append(plan[:maxPlanLines:maxPlanLines], "For the rest, run: mcpnap import --dry-run")
	}
	return item{label: label, children: append(lines(len(plan), plan...), apply)}
}
