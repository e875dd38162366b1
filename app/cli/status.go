package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcpnap/app/control"
	"mcpnap/app/format"
	"mcpnap/proxy"
)

const (
	clearScreen  = "\x1b[H\x1b[2J"
	noticesShown = 5
)

func (c *cli) statusCommand() *cobra.Command {
	var asJSON, watch bool
	cmd := command("status", "Show each server's state and footprint", 0, 0, func([]string) error {
		if watch {
			return c.watch(asJSON)
		}
		response, err := c.ask(control.Request{Action: control.GetStatus})
		if err != nil {
			return err
		} else if asJSON {
			return printJSON(response.Status)
		}
		fmt.Print(statusText(response.Status))
		return nil
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&watch, "watch", false, "keep showing it, with the notifications; with --json, a line a second")
	return cmd
}

// watch prints the status whenever it reads differently.
func (c *cli) watch(asJSON bool) error {
	last := ""
	for ticks := time.Tick(time.Second); ; {
		response, err := c.ask(control.Request{Action: control.GetStatus})
		switch text := statusText(response.Status) + noticesText(response.Status.Notices); {
		case c.ctx.Err() != nil:
			return nil
		case err != nil:
			return err
		case asJSON:
			if err := json.NewEncoder(os.Stdout).Encode(response.Status); err != nil {
				return err
			}
		case text != last:
			if last = text; isTerminal(os.Stdout) {
				text = clearScreen + text
			}
			fmt.Println(text)
		}
		select {
		case <-ticks:
		case <-c.ctx.Done():
		}
	}
}

func statusText(s control.Status) string {
	text := format.Totals(s) + "\n" + format.System(s.System) + "\n"
	for _, problem := range s.Problems {
		text += "⚠ " + format.Text(problem) + "\n"
	}
	if len(s.Servers) == 0 {
		return text + "\nTo put your clients' servers to sleep, run: mcpnap import\n"
	}
	var largest uint64
	for _, server := range s.Servers {
		if server.Footprint != nil {
			largest = max(largest, *server.Footprint)
		}
	}
	rows := [][]string{{"  SERVER", "STATE", "MODE", "SESSIONS", "PROCESSES", "WOKEN BY", "RSS", "FOOTPRINT"}}
	var notes strings.Builder
	for _, server := range s.Servers {
		name := format.Name(server, s.Servers)
		rows = append(rows, statusRow(server, name, largest))
		for _, note := range statusNotes(server) {
			notes.WriteString(format.Text(name+": "+note) + "\n")
		}
	}
	return strings.TrimRight(text+"\n"+table(rows)+"\n"+notes.String(), "\n") + "\n"
}

func statusRow(s proxy.ServerStatus, name string, largest uint64) []string {
	row := []string{format.Glyph(s.State) + " " + name, format.State(s), string(s.Mode), strconv.Itoa(s.Sessions)}
	if len(s.Instances) == 0 {
		return append(row, "", "", "", "")
	}
	processes := strconv.Itoa(s.Processes())
	if len(s.Instances) > 1 {
		processes += " in " + format.Count(len(s.Instances), "copy")
	}
	row = append(row, processes, s.Instances[len(s.Instances)-1].WokenBy, format.Size(s.RSS), format.Size(s.Footprint))
	if s.Footprint != nil {
		row = append(row, format.Bar(*s.Footprint, largest))
	}
	return row
}

// statusNotes has the menu's offers as commands.
func statusNotes(s proxy.ServerStatus) []string {
	notes := format.Notes(s)
	if s.MayShare && len(s.Instances) > 1 {
		notes = append(notes, "if it keeps nothing per session, share it with: "+setLine(s.Name, "mode=shared"))
	} else if len(s.DifferingEnv) > 0 {
		notes = append(notes, "if that does not matter to it, share it with: "+setLine(s.Name, "ignore_env+="+strings.Join(s.DifferingEnv, " ")))
	}
	return notes
}

func noticesText(notices []control.Notice) (text string) {
	for _, notice := range notices[max(0, len(notices)-noticesShown):] {
		text += "\n" + notice.Time.Local().Format(time.TimeOnly) + "  " + format.Text(notice.Text)
	}
	return text
}
