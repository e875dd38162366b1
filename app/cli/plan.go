package cli

import (
	"fmt"
	"slices"
	"strings"

	"mcpnap/app/format"
	"mcpnap/app/manage"
	"mcpnap/proxy"
)

// printPlan prints a plan file by file. It fails if one of them could not be read.
func printPlan(plan manage.Plan) (err error) {
	for _, file := range plan.Files {
		if file.Err != nil {
			complain(fmt.Errorf("%s was left alone: %w", format.Path(file.File.Path), file.Err))
			err = errReported
			continue
		} else if file.Entries == 0 && !file.File.Named {
			continue
		}
		say("%s (%s)", format.Path(file.File.Path), file.File.Client.Name)
		var rows [][]string
		var notes []string
		for _, step := range plan.Steps {
			if step.Entry.File.Path == file.File.Path {
				rows, notes = append(rows, planRow(step)), append(notes, planNotes(step)...)
			}
		}
		if len(rows) == 0 {
			notes = []string{"it lists no server"}
		}
		fmt.Print(table(rows))
		for i, note := range notes {
			if !slices.Contains(notes[:i], note) {
				say("  * %s", note)
			}
		}
		fmt.Println()
	}
	return err
}

func planRow(step manage.Step) []string {
	name := "  " + step.Entry.Name
	if step.Entry.Project != step.Entry.File.Project {
		name += " (in " + format.Path(step.Entry.Project) + ")"
	}
	verb := map[manage.Kind]string{
		manage.Leave: "leave", manage.Managed: "managed", manage.Wrap: "import", manage.Shadow: "shadow", manage.Adopt: "adopt", manage.Authorize: "edit",
	}[step.Kind]
	if step.Why != "" {
		return []string{name, verb, "", "", step.Why}
	}
	stop := "stops after " + format.Span(step.IdleStop)
	if step.IdleStop == proxy.Never {
		stop = "no idle stop"
	}
	return []string{name, verb, string(step.Mode), stop, step.Reason}
}

func planNotes(step manage.Step) (notes []string) {
	if step.Kind < manage.Wrap {
		return nil
	}
	if step.Kind == manage.Shadow {
		notes = append(notes, "git tracks this file, so it stays as it is; copies in Claude Code's local scope shadow its entries")
	}
	if step.Facts.Note != "" {
		notes = append(notes, step.Entry.Name+": "+step.Facts.Note)
	}
	if o := step.Facts.Option; o != nil {
		notes = append(notes, fmt.Sprintf("%s: %q in the menu %s; or run: %s", step.Entry.Name, o.Label, o.Effect,
			setLine(step.Entry.Name, "extra_args+="+strings.Join(o.Args, " "))))
	}
	return notes
}
