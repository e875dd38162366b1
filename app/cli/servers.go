package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcpnap/app/clients"
	"mcpnap/app/config"
	"mcpnap/app/control"
	"mcpnap/app/shell"
	"mcpnap/app/state"
)

func (c *cli) killCommand() *cobra.Command {
	var all, idle bool
	var pid int
	cmd := command("kill NAME|--all|--idle", "End a server's processes; its next call starts it again", 0, 1, func(args []string) error {
		r := control.Request{Action: control.Kill, Server: strings.Join(args, ""), PID: pid}
		if idle {
			r.Action = control.KillIdle
		}
		if (r.Server != "") == all && (!idle || all) {
			return errors.New("give a name, --all or --idle")
		}
		_, err := c.ask(r)
		return err
	})
	cmd.Flags().BoolVar(&all, "all", false, "every server")
	cmd.Flags().BoolVar(&idle, "idle", false, "only the copies that are idle")
	cmd.Flags().IntVar(&pid, "pid", 0, "only the copy with this pid")
	cmd.MarkFlagsMutuallyExclusive("idle", "pid")
	return c.named(cmd)
}

func (c *cli) startCommand() *cobra.Command {
	return c.actionCommand(control.Start, "start NAME", "Start a server ahead of its first call", "Starting %s.")
}

func (c *cli) refreshCommand() *cobra.Command {
	return c.actionCommand(control.Refresh, "refresh NAME", "Read a server's tools again, and update its npx package", "Refreshing %s.")
}

func (c *cli) actionCommand(action control.Action, use, short, done string) *cobra.Command {
	return c.named(command(use, short, 1, 1, func(args []string) error {
		_, err := c.askOrStart(control.Request{Action: action, Server: args[0]})
		if err == nil {
			say(done, args[0])
		}
		return err
	}))
}

func (c *cli) setCommand() *cobra.Command {
	cmd := command("set NAME KEY=VALUE...", "Change a server's settings", 2, -1, func(args []string) error {
		m, name := c.manager(), args[0]
		if records := state.Named(c.records(), name); len(records) > 0 {
			name = records[0].Name
		} else if !slices.ContainsFunc(m.Survey().Entries, func(e clients.Entry) bool { return e.Answers(name) }) {
			complain(fmt.Errorf("no server is named %q yet; the settings will apply once one is", name))
		}
		if err := m.Config.Set(name, args[1:]); err != nil {
			return err
		}
		return c.tell(control.Request{Action: control.Reload})
	})
	cmd.Long = cmd.Short + ".\n\nThe keys are " + strings.Join(config.Keys, ", ") +
		".\nAn empty value restores the default. For a list, KEY+=WORDS adds and KEY-=WORDS takes out."
	cmd.Example = "  mcpnap set serena mode=shared idle_timeout=3h\n  mcpnap set playwright extra_args+=--isolated"
	return c.named(cmd)
}

func setLine(name, assignment string) string {
	return shell.Quote("mcpnap", "set", name, assignment)
}

// serverName returns the name of a server that is given by its name or its id.
func (c *cli) serverName(nameOrID string) string {
	var name string
	if records := state.Named(c.records(), nameOrID); len(records) > 0 {
		name = records[0].Name
	}
	return cmp.Or(name, nameOrID)
}
