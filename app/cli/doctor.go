package cli

import (
	"github.com/spf13/cobra"

	"mcpnap/app/doctor"
)

func (c *cli) doctorCommand() *cobra.Command {
	return command("doctor", "Find what is wrong with the set-up", 0, 0, func([]string) (err error) {
		findings := doctor.Examine(c.manager(), c.status(), c.version)
		for _, f := range findings {
			mark := "!"
			if !f.Minor {
				mark, err = "✕", errReported
			}
			say("%s %s", mark, f.Problem)
			say("  fix: %s", f.Fix)
		}
		if len(findings) == 0 {
			say("Nothing is wrong.")
		}
		return err
	})
}
