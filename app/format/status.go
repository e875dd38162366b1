package format

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpnap/app/control"
	"mcpnap/proxy"
)

// Glyph returns the mark of a state.
func Glyph(state proxy.State) string {
	return map[proxy.State]string{
		proxy.Fresh: "◌", proxy.Cached: "○", proxy.Spawning: "◐", proxy.Active: "●", proxy.Idle: "◔", proxy.Broken: "✕", proxy.Off: "⊘",
	}[state]
}

// Totals returns "2 of 12 running · 4.1 GB · about 26 GB saved".
func Totals(s control.Status) string {
	saved := ""
	if s.Saved > 0 {
		saved = "about " + Bytes(s.Saved) + " saved"
	}
	switch running := len(s.Running()); {
	case len(s.Servers) == 0:
		return "No servers yet"
	case running == 0:
		return Join(fmt.Sprintf("0 of %d running", len(s.Servers)), saved)
	default:
		return Join(fmt.Sprintf("%d of %d running", running, len(s.Servers)), Bytes(s.Footprint), saved)
	}
}

// System returns "System: 58% free · swap 1.2 GB".
func System(m control.Memory) string {
	if m.Total == 0 {
		return "System: memory unknown"
	}
	return fmt.Sprintf("System: %d%% free · swap %s", m.Available*100/m.Total, Bytes(m.Swapped))
}

// Name returns the name of server, with what tells it from a namesake among all.
func Name(server proxy.ServerStatus, all []proxy.ServerStatus) string {
	for _, other := range all {
		if other.Name != server.Name || other.ID == server.ID {
			continue
		}
		own := slices.IndexFunc(server.Command, func(word string) bool { return !slices.Contains(other.Command, word) })
		if own < 0 {
			return server.Name + " (" + server.ID + ")"
		}
		return server.Name + " (" + filepath.Base(server.Command[own]) + ")"
	}
	return server.Name
}

// State returns what a server is doing, such as "idle, stops in 41 min".
func State(s proxy.ServerStatus) string {
	if s.State == proxy.Broken {
		return "failed: " + Short(s.Error, 60)
	}
	for _, in := range s.Instances {
		if in.State == s.State {
			return InstanceState(in)
		}
	}
	return string(s.State)
}

// InstanceState is State for one instance.
func InstanceState(in proxy.InstanceStatus) string {
	seconds := func(n int) time.Duration { return time.Duration(n) * time.Second }
	switch {
	case in.Stopping:
		return "stopping"
	case in.State == proxy.Spawning && in.ExpectedSeconds > 0:
		return "spawning " + Clock(seconds(in.AgeSeconds)) + " of about " + Clock(seconds(in.ExpectedSeconds))
	case in.State == proxy.Spawning:
		return "spawning " + Clock(seconds(in.AgeSeconds))
	case in.StopsInSeconds != nil:
		return "idle, stops in " + Span(seconds(*in.StopsInSeconds))
	case in.State == proxy.Idle:
		return "idle, no timeout"
	case in.HeldBy != "":
		return "active (" + in.HeldBy + ")"
	}
	return string(in.State)
}

// Notes returns what the user may want to act on.
func Notes(s proxy.ServerStatus) (notes []string) {
	if len(s.Differs) > 0 {
		notes = append(notes, "not one process, as its sessions differ in "+Some(s.Differs))
	}
	if s.Hint != "" {
		notes = append(notes, s.Hint)
	}
	if output := strings.Split(s.ErrorOutput, "\n"); s.ErrorOutput != "" {
		notes = append(notes, output[max(0, len(output)-3):]...)
	}
	return notes
}
