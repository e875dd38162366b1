//go:build cgo || !darwin

package tray

import (
	"fmt"
	"slices"
	"strings"

	"mcpnap/app/control"
	"mcpnap/app/format"
	"mcpnap/proxy"
)

const (
	detailSlots  = 6
	maxInstances = 20 // with a Kill of their own
)

func row(s proxy.ServerStatus, name string) item {
	label := format.Glyph(s.State) + " " + format.Short(name, 48) + " — " + format.State(s)
	if len(s.Instances) > 1 {
		label = format.Join(label, format.Count(len(s.Instances), "copy"))
	}
	if len(s.Instances) > 0 {
		label = format.Join(label, format.Size(s.Footprint))
	}
	return item{label: label, children: slices.Concat(
		lines(detailSlots, details(s)...), []item{{kind: separator}, startOrKill(s), sharingOffer(s)}, toggles(s),
		[]item{action(s, "Refresh cache", control.Refresh), action(s, "Open log", control.OpenLog), action(s, "Remove", control.Remove)},
		killsByCopy(s), // last, where their number moves no other item
	)}
}

func details(s proxy.ServerStatus) []string {
	texts := []string{format.Join(fmt.Sprintf("%s (%s)", s.Mode, format.Short(s.ModeReason, 60)), format.Count(s.Sessions, "session"))}
	if len(s.Instances) > 0 {
		texts = append(texts,
			format.Join(format.Count(s.Processes(), "process"), "footprint "+format.Size(s.Footprint), "RSS "+format.Size(s.RSS)),
			"woken by "+s.Instances[len(s.Instances)-1].WokenBy)
	} else if s.Typical > 0 {
		texts = append(texts, "about "+format.Bytes(s.Typical)+" when it runs")
	}
	return append(texts, format.Notes(s)...)
}

func action(s proxy.ServerStatus, label string, a control.Action, args ...string) item {
	return item{label: label, click: &control.Request{Action: a, Server: s.ID, Args: args}}
}

func startOrKill(s proxy.ServerStatus) item {
	switch {
	case len(s.Instances) > 0:
		return action(s, "Kill", control.Kill)
	case s.State == proxy.Off:
		return item{label: "Start now"}
	}
	return action(s, "Start now", control.Start)
}

func killsByCopy(s proxy.ServerStatus) (items []item) {
	if len(s.Instances) < 2 {
		return nil
	}
	for _, in := range s.Instances[:min(len(s.Instances), maxInstances)] {
		if in.PID != 0 { // which would stand for all
			label := fmt.Sprintf("Kill in %s (pid %d)", format.Path(in.Dir), in.PID)
			kill := action(s, format.Join(label, format.InstanceState(in), format.Size(in.Footprint)), control.Kill)
			kill.click.PID = in.PID
			items = append(items, kill)
		}
	}
	return items
}

func sharingOffer(s proxy.ServerStatus) item {
	switch {
	case s.MayShare && len(s.Instances) > 1:
		return action(s, "Share one copy (safe if it keeps nothing per session)", control.Set, "mode=shared")
	case len(s.DifferingEnv) > 0:
		return action(s, "Share one copy, ignoring "+format.Some(s.DifferingEnv), control.Set, "ignore_env+="+strings.Join(s.DifferingEnv, " "))
	}
	return item{}
}

func toggles(s proxy.ServerStatus) []item {
	toggle := func(label string, checked bool, turnOn, turnOff string) item {
		if checked {
			turnOn = turnOff
		}
		it := action(s, label, control.Set, turnOn)
		it.kind, it.checked = checkbox, checked
		return it
	}
	mode := func(label string, m proxy.Mode) item {
		if s.DefaultMode == m {
			return toggle(label, s.Mode == m, "mode=", "mode=shared")
		}
		return toggle(label, s.Mode == m, "mode="+string(m), "mode=")
	}
	perProject, option := mode("Per project", proxy.Project), item{kind: checkbox}
	if s.Defined {
		perProject.click = nil // HTTP clients have no folder
	}
	if o := s.Option; o != nil {
		args := strings.Join(o.Args, " ")
		option = toggle(o.Label, slices.Contains(s.ExtraArgs, o.Args[0]), "extra_args+="+args, "extra_args-="+args)
	}
	return []item{
		mode("Isolate", proxy.Isolated),
		perProject,
		toggle("Keep running", s.KeepRunning, "keep_running=true", "keep_running="),
		toggle("Enabled", s.State != proxy.Off, "enabled=", "enabled=false"),
		option,
	}
}
