package app

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"mcpnap/app/autostart"
	"mcpnap/app/control"
	"mcpnap/app/format"
	"mcpnap/app/manage"
	"mcpnap/proxy/home"
)

const (
	outcomeLife = 2 * time.Minute
	scanEvery   = time.Minute
	// scanDutyCycle stretches that interval for large files: scans take at most one part in this many.
	scanDutyCycle = 4000
)

// extras is what only the menu shows. It comes from files, so it is read ahead.
type extras struct {
	scanning sync.Mutex // orders whole scans

	mu        sync.Mutex
	shown     control.Extras
	plan      manage.Plan
	outcomeAt time.Time
}

func (x *extras) get() control.Extras {
	x.mu.Lock()
	defer x.mu.Unlock()
	if time.Since(x.outcomeAt) > outcomeLife {
		x.shown.Outcome = ""
	}
	return x.shown
}

func (x *extras) setOutcome(text string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.shown.Outcome, x.outcomeAt = text, time.Now()
}

func (x *extras) readAutostart() {
	enabled := autostart.Enabled()
	x.mu.Lock()
	defer x.mu.Unlock()
	x.shown.Autostart = enabled
}

// takePlan returns the plan that the menu shows, so that it is applied only once.
func (x *extras) takePlan() (plan manage.Plan) {
	x.mu.Lock()
	defer x.mu.Unlock()
	plan, x.plan = x.plan, manage.Plan{}
	return plan
}

// scanClients keeps the menu's offer to import up to date.
func (a *app) scanClients(ctx context.Context) {
	for {
		took := a.rescan()
		select {
		case <-time.After(max(scanEvery, took*scanDutyCycle)):
		case <-ctx.Done():
			return
		}
	}
}

func (a *app) rescan() (took time.Duration) {
	if !a.trayWanted.Load() {
		return 0
	}
	x := &a.extras
	x.scanning.Lock()
	defer x.scanning.Unlock()
	began := time.Now()
	plan, err := a.manager.Plan(nil, false)
	if err != nil {
		slog.Debug("cannot plan an import", "cause", err) // the settings' problem is shown already
		plan = manage.Plan{}
	}
	lines, undo := planLines(plan), a.manager.LastRemoved()
	x.readAutostart()
	x.mu.Lock()
	x.plan, x.shown.Plan, x.shown.Importable, x.shown.Undo = plan, lines, len(plan.Changes()), undo
	x.mu.Unlock()
	a.touch()
	return time.Since(began)
}

func planLines(plan manage.Plan) (lines []string) {
	for _, step := range plan.Changes() {
		what := step.Why
		if step.Kind != manage.Authorize {
			what = fmt.Sprintf("%s (%s)", step.Mode, step.Reason)
		}
		lines = append(lines, fmt.Sprintf("%s in %s: %s", step.Entry.Name, step.Entry.File.Client.Name, what))
	}
	for _, file := range plan.Files {
		if file.Err != nil {
			lines = append(lines, fmt.Sprintf("⚠ %s: %v", format.Path(file.File.Path), file.Err))
		}
	}
	return lines
}

// SetAutostart makes the app of dir start at login, or not.
func SetAutostart(dir home.Dir, on bool) error {
	if !on {
		return autostart.Disable()
	}
	self, err := manage.Installed("mcpnap")
	if err != nil {
		return err
	}
	argv := []string{self}
	if user, _ := os.UserHomeDir(); string(dir) != filepath.Join(user, ".mcpnap") {
		argv = append(argv, "--home", string(dir)) // a login item has no MCPNAP_HOME
	}
	return autostart.Enable(argv)
}
