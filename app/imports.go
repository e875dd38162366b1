package app

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"mcpnap/app/clients"
	"mcpnap/app/control"
	"mcpnap/app/format"
	"mcpnap/app/manage"
	"mcpnap/app/shell"
	"mcpnap/proxy"
)

// These are the menu's Import, Remove and Undo. Each returns a sentence for the menu.

func (a *app) importPlanned(ctx context.Context) (string, error) {
	bridge, err := manage.Installed(clients.BridgeProgram)
	if err != nil {
		return "", err
	}
	results, err := a.manager.Import(a.extras.takePlan(), bridge)
	a.reload()
	a.rescan()
	names := manage.Names(results)
	if err = errors.Join(err, manage.Failures(results)); len(names) == 0 {
		return "", err
	}
	a.extras.setOutcome("Imported " + format.Some(names) + "; filling the caches…")
	asUser := a.manager
	asUser.Env = asUser.Env.With("PATH", shell.Path())
	// A server that fails to warm shows that in its row.
	manage.Warm(asUser.Warmings(names), func(r control.Request) (control.Response, error) { return a.do(ctx, r) }, func(manage.Warming, string) {})
	text := "Imported " + format.Some(names) + ". Restart your clients' sessions to free their copies"
	a.notifier.Say(format.Text(text))
	return text, err
}

func (a *app) remove(r control.Request) (text string, err error) {
	err = a.withRecord(r, func(record proxy.Record) error {
		results, err := a.manager.Remove(manage.Target{Name: record.Name, IDs: []string{record.ID}, Command: record.Command})
		if err == nil {
			a.setRemoved([]string{record.ID}, true)
		}
		if text = fmt.Sprintf("Removed %s from %s", record.Name, paths(results)); len(results) == 0 {
			text = "Removed " + record.Name + " here; no client's config that mcpnap knows of lists it"
		}
		return errors.Join(err, manage.Failures(results))
	})
	return text, err
}

func (a *app) undo() (string, error) {
	target, results, err := a.manager.Undo()
	a.setRemoved(target.IDs, false)
	return target.Name + " is back", errors.Join(err, manage.Failures(results))
}

func paths(results []manage.Result) string {
	var all []string
	for _, r := range results {
		all = append(all, format.Path(r.Path))
	}
	return strings.Join(all, ", ")
}
