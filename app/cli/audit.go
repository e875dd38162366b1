package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"mcpnap/app/audit"
	"mcpnap/app/format"
)

// heavy marks the servers to deal with first.
const heavy = 500e6

func (c *cli) auditCommand() *cobra.Command {
	var asJSON bool
	cmd := command("audit", "Show what MCP servers cost on this machine, and what to do", 0, 0, func([]string) error {
		m := c.manager()
		plan, err := m.Plan(nil, false)
		if err != nil {
			complain(err)
		}
		for _, file := range plan.Files {
			if file.Err != nil {
				complain(fmt.Errorf("%s: %w", format.Path(file.File.Path), file.Err))
			}
		}
		report, err := audit.Take(audit.Input{Plan: plan, Env: m.Env, Records: c.records(), Ours: c.status().Servers})
		if err != nil {
			return err
		} else if asJSON {
			return printJSON(report)
		}
		printRunning(report)
		printVerdicts(report.Verdicts)
		printSaving(report, len(plan.Changes()))
		return nil
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func usageCells(u audit.Usage, largest uint64) []string {
	return []string{strconv.Itoa(u.Processes), format.Bytes(u.RSS), format.Bytes(u.Footprint), format.Bar(u.Footprint, largest)}
}

func printRunning(r audit.Report) {
	if len(r.Servers) == 0 {
		fmt.Print("No MCP server is running.\n\n")
		return
	}
	fmt.Printf("MCP servers hold %s in %s (RSS %s).\n\n", format.Bytes(r.Total.Footprint), format.Count(r.Total.Processes, "process"), format.Bytes(r.Total.RSS))
	rows := [][]string{{"SERVER", "COPIES", "PROCESSES", "RSS", "FOOTPRINT"}}
	for _, s := range r.Servers {
		if s.Managed {
			s.Name += " (managed)"
		}
		if s.Container {
			s.Name += " (without its container)"
		}
		rows = append(rows, append([]string{s.Name, strconv.Itoa(s.Copies)}, usageCells(s.Usage, r.Servers[0].Footprint)...))
	}
	fmt.Println(table(rows))

	rows = [][]string{{"SESSION", "PID", "FOLDER", "SERVERS", "PROCESSES", "RSS", "FOOTPRINT"}}
	for _, s := range r.Sessions {
		rows = append(rows, append([]string{s.Client, strconv.Itoa(s.PID), format.Path(s.Dir), strconv.Itoa(len(s.Copies))}, usageCells(s.Usage, r.Sessions[0].Footprint)...))
	}
	if len(r.Sessions) > 0 {
		fmt.Println(table(rows))
	}
	if r.Launchers.Processes > 0 {
		fmt.Printf("%s of that is %s that only wait for a server.\n\n", format.Bytes(r.Launchers.Footprint), format.Count(r.Launchers.Processes, "npx wrapper"))
	}
	if len(r.Orphans) > 0 {
		rows = nil
		for _, orphan := range r.Orphans {
			rows = append(rows, []string{"  " + orphan.Name, fmt.Sprint("pid ", orphan.PID), format.Bytes(orphan.Footprint)})
		}
		fmt.Print("Orphans, which no client is using over stdio:\n", table(rows), "\n")
	}
}

func printVerdicts(verdicts []audit.Verdict) {
	if len(verdicts) == 0 {
		return
	}
	rows := [][]string{{"CONFIGURED", "IN", "FOOTPRINT", "VERDICT", "REASON"}}
	for _, v := range verdicts {
		size := ""
		if v.Footprint > heavy {
			size = format.Bytes(v.Footprint) + " ⚠"
		} else if v.Footprint > 0 {
			size = format.Bytes(v.Footprint)
		}
		rows = append(rows, []string{v.Name, strings.Join(v.Clients, ", "), size, v.Advice, v.Reason})
	}
	fmt.Println(table(rows))
}

func printSaving(r audit.Report, importable int) {
	switch entries := format.Count(importable, "entry"); {
	case r.Saving > 0 && importable == 0:
		say("Restarting the sessions from before the import would free about %s.", format.Bytes(r.Saving))
	case r.Saving > 0 && r.SavingAwake == 0:
		say(`"mcpnap import" would take %s. That frees about %s while the servers sleep.`, entries, format.Bytes(r.Saving))
	case r.Saving > 0:
		say(`"mcpnap import" would take %s. That frees about %s while the servers sleep, and %s with all in use.`,
			entries, format.Bytes(r.Saving), format.Bytes(r.SavingAwake))
	case importable > 0:
		say(`"mcpnap import" would take %s. None is running now, so there is no saving to measure.`, entries)
	case len(r.Verdicts) == 0:
		say("No MCP client here lists a stdio server.")
	default:
		say("There is nothing left to import.")
	}
}
