// Package doctor finds what is wrong with a set-up, and says how to fix each thing.
package doctor

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"

	"mcpnap/app/clients"
	"mcpnap/app/control"
	"mcpnap/app/desktop"
	"mcpnap/app/format"
	"mcpnap/app/manage"
	"mcpnap/app/shell"
	"mcpnap/app/tray"
	"mcpnap/proxy"
	"mcpnap/proxy/environ"
)

// A Finding is one thing that is wrong.
type Finding struct {
	Problem, Fix string
	// Minor is set if servers work all the same.
	Minor bool
}

type examination struct {
	manage.Manager
	status   control.Status // zero if no app runs
	findings []Finding
	notFound []string // the servers whose command is reported as missing
}

// Examine checks the files, the machine and, if one runs, the app with that status.
func Examine(m manage.Manager, status control.Status, version string) []Finding {
	e := &examination{Manager: m, status: status}
	e.settings()
	e.entries()
	e.app(version)
	e.tray()
	return e.findings
}

func (e *examination) found(problem, fix string) {
	e.findings = append(e.findings, Finding{Problem: problem, Fix: fix})
}

func (e *examination) settings() {
	edit := "edit " + format.Path(string(e.Config))
	c, err := e.Config.Load()
	if err != nil {
		e.found(err.Error(), edit)
		return
	}
	for _, warning := range c.Warnings {
		e.found(warning, edit)
	}
	for _, s := range c.Defined {
		env := e.Env.With("PATH", shell.Path())
		if path, ok := s.Env["PATH"]; ok {
			env = env.With("PATH", path)
		}
		if _, err := env.LookPath(s.Argv[0], environ.Abs(s.Dir, env.Home())); err != nil {
			e.found(s.Name+": "+err.Error(), "install it, or "+edit)
			e.notFound = append(e.notFound, s.Name)
		}
	}
	if len(c.Defined) > 0 && e.status.Listening != c.Listen {
		if listener, err := net.Listen("tcp", c.Listen); err != nil {
			e.found(fmt.Sprintf("HTTP servers cannot be reached: %v", err), `stop what uses that port, or `+edit+` and change "listen"`)
		} else {
			_ = listener.Close()
		}
	}
}

func (e *examination) entries() {
	plan, _ := e.Plan(nil, false) // its error is the settings', or else comes up at the next import
	for _, file := range plan.Files {
		if file.Err != nil {
			e.found(fmt.Sprintf("%s: %v", format.Path(file.File.Path), file.Err), "repair the file; mcpnap will not write it until then")
		}
	}
	for _, step := range plan.Steps {
		entry := step.Entry
		where := fmt.Sprintf("%s in %s", entry.Name, format.Path(entry.File.Path))
		if step.Outdated {
			e.found(where+" has changed since it was shadowed, and Claude Code still runs the old one", "mcpnap import")
		}
		if entry.Bridge == "" || entry.Disabled || entry.File.Client.Is(clients.Own) {
			continue
		}
		if _, err := os.Stat(entry.Bridge); err != nil && filepath.IsAbs(entry.Bridge) {
			e.found(fmt.Sprintf("%s runs %s, which no longer exists", where, entry.Bridge), "mcpnap import")
		}
		if l, err := entry.Launch(e.Env, e.Dir); err == nil {
			if _, err := l.Env.LookPath(l.Argv[0], l.Dir); err != nil {
				e.found(where+": "+err.Error(), "install it, correct the entry, or run: "+shell.Quote("mcpnap", "remove", entry.Name))
				e.notFound = append(e.notFound, l.Name)
			}
		}
	}
}

func (e *examination) app(version string) {
	if e.status.PID != 0 && e.status.Version != version {
		problem := fmt.Sprintf("the running app is version %s, and this is %s", e.status.Version, version)
		e.findings = append(e.findings, Finding{problem, "mcpnap quit; sessions reconnect by themselves", true})
	}
	for _, server := range e.status.Servers {
		if server.State == proxy.Broken && !slices.Contains(e.notFound, server.Name) {
			e.found(server.Name+" failed to start: "+server.Error, "see why with: "+shell.Quote("mcpnap", "logs", server.Name))
		}
	}
}

func (e *examination) tray() {
	if c, _ := e.Config.Load(); !c.Tray {
		return
	}
	if err := tray.Check(); err != nil {
		e.findings = append(e.findings, Finding{"there is no tray, as " + err.Error(), "run mcpnap on a desktop, or use: mcpnap status --watch", true})
	} else if err := desktop.CheckPanel(); err != nil {
		e.findings = append(e.findings, Finding{err.Error(), "on GNOME, install the AppIndicator extension; elsewhere, add a status tray to the panel", true})
	}
}
