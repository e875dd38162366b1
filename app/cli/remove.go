package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"mcpnap/app/control"
	"mcpnap/app/manage"
	"mcpnap/app/state"
)

func (c *cli) restoreCommand() *cobra.Command {
	return c.named(command("restore [NAME...]", "Give servers back to their clients, as they were before import", 0, -1, func(names []string) error {
		results, err := c.manager().Restore(names)
		err = errors.Join(err, printResults("Restored", "in", results))
		restored := manage.Names(results)
		for _, name := range names {
			if !slices.Contains(restored, name) && err == nil {
				err = fmt.Errorf("no config that mcpnap knows of has %q behind the bridge", name)
			}
		}
		if len(results)+len(names) == 0 && err == nil {
			say("There is nothing to restore.")
		}
		return errors.Join(err, c.forgetUnused(restored))
	}))
}

// forgetUnused takes restored servers off the menu, unless a session still needs them.
func (c *cli) forgetUnused(names []string) error {
	inUse := map[string]bool{}
	for _, server := range c.status().Servers {
		inUse[server.ID] = server.Sessions > 0
	}
	var ids []string
	for _, record := range c.records() {
		if slices.Contains(names, record.Name) && !inUse[record.ID] {
			ids = append(ids, record.ID)
		}
	}
	return c.setRemoved(ids, true)
}

func (c *cli) removeCommand() *cobra.Command {
	var undo bool
	cmd := command("remove NAME|--undo", "Delete a server from the clients' configs and from mcpnap", 0, 1, func(args []string) error {
		switch {
		case undo == (len(args) == 1):
			return errors.New("give either a name or --undo")
		case undo:
			return c.undo()
		}
		return c.remove(args[0])
	})
	cmd.Flags().BoolVar(&undo, "undo", false, "put back the server that was removed last")
	return c.named(cmd)
}

func (c *cli) remove(nameOrID string) error {
	target := manage.Target{Name: nameOrID}
	for _, record := range state.Named(c.records(), nameOrID) {
		target.Name, target.IDs = record.Name, append(target.IDs, record.ID)
		if record.ID == nameOrID {
			target.Command = record.Command
		}
	}
	results, err := c.manager().Remove(target)
	if err != nil {
		return err
	}
	if len(results) == 0 {
		say("Removed %s here. No client's config that mcpnap knows of lists it.", target.Name)
	}
	if err := errors.Join(printResults("Removed", "from", results), c.setRemoved(target.IDs, true)); err != nil {
		return err
	}
	say("To put it back, run: mcpnap remove --undo")
	return nil
}

func (c *cli) undo() error {
	target, results, err := c.manager().Undo()
	if err != nil {
		return err
	}
	if len(results) == 0 {
		say("%s is back.", target.Name)
	}
	return errors.Join(printResults("Put", "back in", results), c.setRemoved(target.IDs, false))
}

// setRemoved tells the app, or else the file that the next one will read.
func (c *cli) setRemoved(ids []string, removed bool) error {
	r := control.Request{Action: control.Recall, Args: ids}
	if removed {
		r.Action = control.Forget
	}
	if _, err := c.ask(r); !errors.Is(err, control.ErrNotRunning) {
		return err
	} else if len(ids) == 0 {
		return nil
	}
	records, err := state.Servers(c.home)
	if err != nil {
		return err
	}
	for i := range records {
		if slices.Contains(ids, records[i].ID) {
			records[i].Removed = removed
		}
	}
	return state.SaveServers(c.home, records)
}
