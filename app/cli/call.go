package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"mcpnap/app/control"
	"mcpnap/app/format"
	"mcpnap/proxy/wire"
)

func (c *cli) callCommand() *cobra.Command {
	var asJSON bool
	cmd := command("call NAME [TOOL [JSON]]", "List a server's tools, or call one, as a client would", 1, 3, func(args []string) error {
		r, arguments := control.Request{Action: control.Call, Server: args[0]}, "{}"
		if len(args) == 3 {
			arguments = wire.OneLine(args[2])
		}
		if err := json.Unmarshal([]byte(arguments), new(any)); err != nil {
			return fmt.Errorf("the arguments are not JSON: %w", err)
		} else if !wire.ValueOf(arguments).IsObject() {
			return errors.New(`the arguments must be an object, such as '{"query": "x"}'`)
		}
		if len(args) > 1 {
			r.Args = []string{"tools/call", `{"name":` + wire.Quote(args[1]) + `,"arguments":` + arguments + `}`}
		}
		response, err := c.askOrStart(r)
		result := wire.ValueOf(response.Result)
		switch {
		case err != nil:
			return err
		case asJSON:
			fmt.Println(result.Raw)
		case len(args) == 1 && len(result.Items()) == 0:
			fmt.Println("It has no tools, or is disabled; see: mcpnap status")
		case len(args) == 1:
			printTools(result)
		default:
			printResult(result)
		}
		if result.Get("isError").True() {
			return errReported
		}
		return nil
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as the server gave it")
	cmd.Example = `  mcpnap call memory search_nodes '{"query": "rails"}'`
	return c.named(cmd)
}

func printTools(tools wire.Value) {
	var rows [][]string
	for _, tool := range tools.Items() {
		summary, _, _ := strings.Cut(strings.TrimSpace(tool.Get("description").String()), "\n")
		rows = append(rows, []string{tool.Get("name").String(), format.Short(summary, 90)})
	}
	fmt.Print(table(rows))
}

// printResult prints text as it is, and anything else as JSON.
func printResult(result wire.Value) {
	content := result.Get("content").Items()
	if len(content) == 0 {
		content = []wire.Value{result}
	}
	for _, part := range content {
		if text := part.Get("text"); text.IsString() {
			fmt.Println(text.String())
		} else {
			fmt.Println(part.Raw)
		}
	}
}
