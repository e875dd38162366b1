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
		lines(detailSlots, details(s)...), []item{{kind: separator}}, processActions(s), sharingOffer(s), toggles(s),
		[]item{action(s, "Refresh cache", control.Refresh), action(s, "Open log", control.OpenLog), action(s, "Remove", control.Remove)},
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

func processActions(s proxy.ServerStatus) []item {
	switch {
	case s.State == proxy.Off && len(s.Instances) == 0:
		return []item{{label: "Start now"}}
	case len(s.Instances) == 0:
		return []item{action(s, "Start now", control.Start)}
	case len(s.Instances) == 1:
		return []item{action(s, "Kill", control.Kill)}
	}
	items := []item{action(s, "Kill", control.Kill)}
	for _, in := range s.Instances[:min(len(s.Instances), maxInstances)] {
		if in.PID != 0 { // which would stand for all
			kill := action(s, format.Join("Kill in "+format.Path(in.Dir), format.InstanceState(in), format.Size(in.Footprint)), control.Kill)
			kill.click.PID = in.PID
			items = append(items, kill)
		}
	}
	return items
}

func sharingOffer(s proxy.ServerStatus) []item {
	switch {
	case s.MayShare && len(s.Instances) > 1:
		return []item{action(s, "Share one copy (safe if it keeps nothing per session)", control.Set, "mode=shared")}
	case len(s.DifferingEnv) > 0:
		return []item{action(s, "Share one copy, ignoring "+format.Some(s.DifferingEnv), control.Set, "ignore_env+="+strings.Join(s.DifferingEnv, " "))}
	}
	return nil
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
	items := []item{
		mode("Isolate", proxy.Isolated),
		mode("Per project", proxy.Project),
		toggle("Keep running", s.KeepRunning, "keep_running=true", "keep_running="),
		toggle("Enabled", s.State != proxy.Off, "enabled=", "enabled=false"),
	}
	if s.Defined {
		items[1].click = nil // HTTP clients have no folder
	}
	if o := s.Option; o != nil {
		args := strings.Join(o.Args, " ")
		items = append(items, toggle(o.Label, slices.Contains(s.ExtraArgs, o.Args[0]), "extra_args+="+args, "extra_args-="+args))
	}
	return items
}
