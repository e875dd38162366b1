//go:build cgo || !darwin

package tray

import (
	"slices"
	"strings"
	"testing"

	"mcpnap/app/control"
	"mcpnap/assets"
	"mcpnap/proxy"
	"mcpnap/proxy/catalog"
)

func statusOf(states ...proxy.State) (s control.Status) {
	for _, state := range states {
		server := proxy.ServerStatus{ID: string(state), Name: string(state), State: state, Mode: proxy.Shared}
		if slices.Contains([]proxy.State{proxy.Spawning, proxy.Active, proxy.Idle}, state) {
			server.Instances = []proxy.InstanceStatus{{PID: 1, State: state}}
		}
		s.Servers = append(s.Servers, server)
	}
	return s
}

func TestTheIconShowsWhatMattersMost(t *testing.T) {
	for want, states := range map[assets.Icon][]proxy.State{
		assets.Asleep:   {proxy.Fresh, proxy.Cached, proxy.Off},
		assets.Running:  {proxy.Cached, proxy.Idle},
		assets.Failed:   {proxy.Active, proxy.Broken},
		assets.Spawning: {proxy.Broken, proxy.Spawning, proxy.Active},
	} {
		if got := modelOf(statusOf(states...)).icon; got != want {
			t.Errorf("%v: got %v, want %v", states, got, want)
		}
	}
}

// An item cannot change its kind once it is drawn.
func TestAChangeOfStateMovesNoItem(t *testing.T) {
	var shape func([]item) []kind
	shape = func(items []item) (kinds []kind) {
		for _, it := range items {
			kinds = append(append(kinds, it.kind), shape(it.children)...)
		}
		return kinds
	}
	want := shape(modelOf(statusOf(proxy.Cached)).items)
	for _, state := range []proxy.State{proxy.Fresh, proxy.Spawning, proxy.Active, proxy.Idle, proxy.Broken, proxy.Off} {
		status := statusOf(state)
		status.Problems, status.Extras.Undo = []string{"a problem"}, "a server"
		if got := shape(modelOf(status).items); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", state, got, want)
		}
	}
}

// A click must reach the item that it was aimed at.
func TestCopiesAndOffersComeAndGoWithoutMovingAnItem(t *testing.T) {
	server := statusOf(proxy.Idle).Servers[0]
	plainest := row(server, "s").children
	server.Instances = []proxy.InstanceStatus{{PID: 11, Dir: "a"}, {PID: 12, Dir: "a"}}
	server.MayShare, server.Option = true, &catalog.Option{Label: "Option", Args: []string{"--option"}}
	fullest := row(server, "s").children
	for i, it := range plainest {
		if got := fullest[i]; got.kind != it.kind || it.click != nil && it.label != "" && got.label != it.label {
			t.Errorf("%q has taken the place of %q", got.label, it.label)
		}
	}
	if added := fullest[len(plainest):]; len(added) != 2 || added[0].label == added[1].label || added[1].click.PID != 12 {
		t.Errorf("want a Kill for each copy, told apart; got %+v", added)
	}
}

func TestAnEmptyMenuSaysWhatToDo(t *testing.T) {
	for importable, want := range []string{"run: mcpnap import", "Choose Import servers"} {
		items := modelOf(control.Status{Extras: control.Extras{Importable: importable}}).items
		if !slices.ContainsFunc(items, func(it item) bool { return strings.Contains(it.label, want) }) {
			t.Errorf("with %d to import, nothing says %q", importable, want)
		}
	}
}

func TestANameIsNeverAnAccessKey(t *testing.T) {
	for system, want := range map[string]string{"linux": "a__b&c", "windows": "a_b&&c", "darwin": "a_b&c"} {
		if got := escape("a_b&c", system); got != want {
			t.Errorf("%s: got %q, want %q", system, got, want)
		}
	}
}
