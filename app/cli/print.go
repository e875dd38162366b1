package cli

import (
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"

	"mcpnap/app/format"
)

// say prints a line in which no name or output of a server can act on the terminal.
func say(layout string, args ...any) { fmt.Println(format.Text(fmt.Sprintf(layout, args...))) }

func complain(err error) {
	prefix := "mcpnap: "
	for line := range strings.SplitSeq(err.Error(), "\n") {
		fmt.Fprintln(os.Stderr, prefix+format.Text(line))
		prefix = ""
	}
}

// table returns rows in aligned columns, with the same care.
func table(rows [][]string) string {
	var aligned, text strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(w, format.Text(cell), "\t")
		}
		fmt.Fprintln(w)
	}
	_ = w.Flush() // a Builder does not fail
	for line := range strings.Lines(aligned.String()) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return text.String()
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
