package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcpnap/app/audit"
	"mcpnap/app/autostart"
	"mcpnap/app/clients"
	"mcpnap/app/control"
	"mcpnap/app/format"
	"mcpnap/app/manage"
	"mcpnap/proxy/wire"
)

type importFlags struct{ dryRun, yes, inPlace, noWarm bool }

func (c *cli) importCommand() *cobra.Command {
	var flags importFlags
	cmd := command("import [FILE...]", "Put the clients' servers behind mcpnap", 0, -1, func(files []string) error { return c.importServers(files, flags) })
	cmd.Long = cmd.Short + `.

It reads each client's own config, those of the current folder and of every
project that Claude Code knows, and the files named. It shows the plan and asks.
"mcpnap restore" takes it all back.`
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "only show the plan")
	cmd.Flags().BoolVarP(&flags.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&flags.inPlace, "in-place", false, "also edit files that git tracks")
	cmd.Flags().BoolVar(&flags.noWarm, "no-warm", false, "start no server; each then starts once at its first session")
	return cmd
}

func (c *cli) importServers(files []string, flags importFlags) error {
	m := c.manager()
	plan, err := m.Plan(files, flags.inPlace)
	if err != nil {
		return err
	}
	unread := printPlan(plan)
	switch changes := format.Count(len(plan.Changes()), "entry"); {
	case len(plan.Steps) == 0 && unread == nil:
		say("There is nothing to import: no MCP client that mcpnap knows lists a server, for you or for this folder.")
		say("Add one to your client and import again, or name a config: mcpnap import FILE")
		return nil
	case len(plan.Changes()) == 0:
		say("There is nothing to import.")
		return unread
	case flags.dryRun:
		say("This would import %s. Nothing was changed.", changes)
		return unread
	case !flags.yes && !c.confirm("Import "+changes+"? Each file is backed up first."):
		return errors.New("nothing was changed; --yes imports without asking")
	}
	bridge, err := manage.Installed(clients.BridgeProgram)
	if err != nil {
		return err
	}
	results, err := m.Import(plan, bridge)
	err = errors.Join(err, printResults("Imported", "in", results), c.tell(control.Request{Action: control.Reload}))
	if names := manage.Names(results); len(names) > 0 {
		if !flags.noWarm {
			fmt.Println()
			_ = c.warm(m.Warmings(names)) // each failure is shown, and the import stands
		}
		printRestarts(audit.Input{Plan: plan, Env: m.Env}, results)
		err = errors.Join(err, c.offerAutostart(flags.yes))
	}
	if err != nil {
		return err
	}
	return unread
}

// printResults prints the files that were changed, and returns the errors of those that were not.
func printResults(verb, preposition string, results []manage.Result) error {
	for _, r := range results {
		if r.Err == nil && len(r.Names) > 0 {
			say("%s %s %s %s", verb, strings.Join(r.Names, ", "), preposition, format.Path(r.Path))
		}
	}
	return manage.Failures(results)
}

func printRestarts(in audit.Input, results []manage.Result) {
	report, _ := audit.Take(in) // without a process table, the general advice stands
	var rows [][]string
	var total uint64
	for _, session := range report.Sessions {
		var freed uint64
		for _, running := range session.Copies {
			if running.Importable && slices.Contains(manage.Names(results), running.Name) {
				freed += running.Footprint
			}
		}
		if total += freed; freed > 0 {
			rows = append(rows, []string{"  " + session.Client, fmt.Sprint("pid ", session.PID), format.Path(session.Dir), format.Bytes(freed)})
		}
	}
	fmt.Println()
	if total == 0 {
		say("New sessions use mcpnap. No running session holds a copy of these servers.")
	} else {
		say("New sessions use mcpnap. Restart these to free %s:", format.Bytes(total))
		fmt.Print(table(rows))
	}
	if slices.ContainsFunc(results, func(r manage.Result) bool { return strings.HasSuffix(r.Path, "claude_desktop_config.json") }) {
		say("If Claude Desktop is open, quit it and import again: it may write its old config back.")
	}
}

func (c *cli) offerAutostart(withoutAsking bool) error {
	switch {
	case autostart.Enabled():
	case withoutAsking || !isTerminal(os.Stdin):
		say("To start mcpnap at login, run: mcpnap autostart on")
	case c.confirm("Start mcpnap at login?"):
		return c.setAutostart(true)
	}
	return nil
}

func (c *cli) warmCommand() *cobra.Command {
	return c.named(command("warm [NAME...]", "Fill the caches, so that clients start no server", 0, -1, func(names []string) error {
		warmings := c.manager().Warmings(names)
		for _, name := range names {
			// No file that we know lists it, but the app may have met it.
			if !slices.ContainsFunc(warmings, func(w manage.Warming) bool { return w.Request.Server == name }) {
				warmings = append(warmings, manage.Warming{Request: control.Request{Action: control.Warm, Server: name}, Client: "its last client"})
			}
		}
		if len(warmings) == 0 {
			say("No server is managed yet. To begin, run: mcpnap import")
			return nil
		}
		return c.warm(warmings)
	}))
}

func (c *cli) warm(warmings []manage.Warming) (err error) {
	say("Filling the caches. Each server starts briefly.")
	done := 0
	manage.Warm(warmings, c.askOrStart, func(w manage.Warming, tools string) {
		outcome := format.Count(len(wire.ValueOf(tools).Items()), "tool")
		if w.Err != nil {
			outcome, err = "not cached: "+format.Short(w.Err.Error(), 300), errReported
		}
		done++
		say("  [%d/%d] %s for %s: %s", done, len(warmings), w.Request.Server, w.Client, outcome)
	})
	return err
}
