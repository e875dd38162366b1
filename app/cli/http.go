package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcpnap/app/config"
	"mcpnap/app/control"
	"mcpnap/app/jsonc"
	"mcpnap/app/shell"
	"mcpnap/proxy/httpfront"
)

func (c *cli) addCommand() *cobra.Command {
	var env []string
	var cmd *cobra.Command
	cmd = command("add NAME [--env KEY=VALUE]... -- COMMAND [ARG...]", "Define a server to be served over HTTP", 2, -1, func(args []string) error {
		if cmd.ArgsLenAtDash() != 1 || args[0] == "" || args[1] == "" {
			return errors.New("usage: mcpnap " + cmd.Use)
		}
		s := config.Server{Name: args[0], Argv: args[1:], Env: map[string]string{}}
		for _, assignment := range env {
			name, value, ok := strings.Cut(assignment, "=")
			if !ok || name == "" {
				return errors.New("--env takes KEY=VALUE")
			}
			s.Env[name] = value
		}
		// It would otherwise run in the home folder, where a relative path means something else.
		if slices.ContainsFunc(s.Argv, isRelativePath) {
			s.Dir, _ = os.Getwd() // a file in it was just found
		}
		file := c.manager().Config
		if err := file.Define(s); err != nil {
			return err
		}
		if _, err := c.askOrStart(control.Request{Action: control.Reload}); err != nil {
			return err
		}
		for _, problem := range c.status().Problems {
			complain(errors.New(problem))
		}
		say("Added %s. To register it with a client, see: %s", s.Name, shell.Quote("mcpnap", "url", s.Name))
		return nil
	})
	cmd.Flags().StringArrayVarP(&env, "env", "e", nil, "a variable for the server")
	cmd.Example = "  mcpnap add memory -- npx -y @modelcontextprotocol/server-memory"
	return cmd
}

func isRelativePath(word string) bool {
	_, err := os.Stat(word)
	return err == nil && !filepath.IsAbs(word)
}

func (c *cli) urlCommand() *cobra.Command {
	var asJSON bool
	cmd := command("url NAME", "Print what registers an HTTP server with a client", 1, 1, func(args []string) error {
		name := args[0]
		settings, err := c.manager().Config.Load()
		if err != nil {
			return err
		} else if !slices.ContainsFunc(settings.Defined, func(s config.Server) bool { return s.Name == name }) {
			return fmt.Errorf("no server named %q is defined for HTTP; see: mcpnap add --help", name)
		}
		url, headers := httpfront.URL(settings.Listen, name), map[string]string{}
		if settings.RequireToken {
			token, err := config.Token(c.home)
			if err != nil {
				return err
			}
			headers["Authorization"] = "Bearer " + token
		}
		if asJSON {
			return printJSON(map[string]any{"url": url, "headers": headers})
		}
		claude := []string{"claude", "mcp", "add", "--transport", "http", name, url}
		codex := fmt.Sprintf("[mcp_servers.%s]\nurl = %s", jsonc.Encode(name), jsonc.Encode(url))
		if value, ok := headers["Authorization"]; ok {
			claude = append(claude, "--header", "Authorization: "+value)
			codex += "\nhttp_headers = { Authorization = " + jsonc.Encode(value) + " }"
		}
		fmt.Printf("# Claude Code\n%s\n\n# Codex, in ~/.codex/config.toml\n%s\n", shell.Quote(claude...), codex)
		return nil
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, `print "url" and "headers"`)
	return c.named(cmd)
}
