package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"mcpnap/app"
	"mcpnap/app/autostart"
	"mcpnap/app/config"
	"mcpnap/app/control"
	"mcpnap/app/format"
	"mcpnap/app/manage"
)

func (c *cli) rootCommand() *cobra.Command {
	var detach bool
	root := &cobra.Command{
		Use: "mcpnap", Version: c.version, SilenceUsage: true, SilenceErrors: true,
		Long: `mcpnap keeps MCP servers asleep until they are called, shares them where that
is safe, and ends them when they are idle.

With no command it runs the app, with a tray if there is a desktop.
To begin, run "mcpnap audit" and then "mcpnap import".`,
		RunE: func(*cobra.Command, []string) error {
			if detach {
				return app.Detach(c.home)
			}
			return c.runApp()
		},
	}
	root.Flags().BoolVar(&detach, "detach", false, "run the app in the background")
	root.SetVersionTemplate("mcpnap {{.Version}}\n")
	return root
}

func (c *cli) runApp() error {
	err := app.Run(c.ctx, app.Options{
		Home: c.home, Config: config.File(c.home.Config()), Version: c.version, Log: io.Discard,
		Ready: func(text string) {
			fmt.Println(text)
			go c.welcome()
		},
	})
	if !errors.Is(err, app.ErrRunning) {
		return err
	}
	response, err := c.ask(control.Request{Action: control.Show, Env: os.Environ()})
	if err == nil {
		fmt.Println(response.Result)
	}
	return err
}

// welcome shows what is wrong and, on a terminal, offers the first import.
func (c *cli) welcome() {
	status := c.status()
	for _, problem := range status.Problems {
		complain(errors.New(problem))
	}
	if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
		return
	}
	plan, err := c.manager().Plan(nil, false)
	switch managed := slices.ContainsFunc(plan.Steps, func(s manage.Step) bool { return s.Kind == manage.Managed }); {
	case err != nil || managed || len(status.Servers) > 0:
	case len(plan.Changes()) == 0:
		say(`No MCP client here lists a server yet. Once one does, run "mcpnap import".`)
	default:
		say("Your clients list %s that mcpnap could manage.", format.Count(len(plan.Changes()), "server"))
		fmt.Println()
		if err := c.importServers(nil, importFlags{}); err != nil && !errors.Is(err, errReported) {
			complain(err)
		}
	}
	say("Ctrl-C quits the app.")
}

func (c *cli) serveCommand() *cobra.Command {
	var file string
	cmd := command("serve", "Run the app in the foreground, with no tray", 0, 0, func([]string) (err error) {
		if file == "" {
			file = c.home.Config()
		} else if _, err := os.Stat(file); err != nil {
			return err
		}
		if file, err = filepath.Abs(file); err != nil {
			return err
		}
		return app.Run(c.ctx, app.Options{
			Home: c.home, Config: config.File(file), Version: c.version, Serve: true, Log: os.Stderr, Ready: func(text string) { fmt.Println(text) },
		})
	})
	cmd.Flags().StringVar(&file, "config", "", "the settings file (default config.json in mcpnap's folder)")
	return cmd
}

func (c *cli) quitCommand() *cobra.Command {
	return command("quit", "Stop the app and its servers; a client's next call starts it again", 0, 0, func([]string) error {
		_, err := c.ask(control.Request{Action: control.Quit})
		if errors.Is(err, control.ErrNotRunning) {
			say("The app is not running.")
			return nil
		}
		return err
	})
}

func (c *cli) autostartCommand() *cobra.Command {
	cmd := command("autostart [on|off]", "Start the app at login, or not", 0, 1, func(args []string) error {
		if len(args) == 1 {
			if args[0] != "on" && args[0] != "off" {
				return fmt.Errorf("%q is not on or off", args[0])
			}
			if err := c.setAutostart(args[0] == "on"); err != nil {
				return err
			}
		}
		if autostart.Enabled() {
			say("mcpnap starts at login.")
		} else {
			say("mcpnap does not start at login.")
		}
		return nil
	})
	cmd.ValidArgs = []cobra.Completion{"on", "off"}
	return cmd
}

func (c *cli) setAutostart(on bool) error {
	return errors.Join(app.SetAutostart(c.home, on), c.tell(control.Request{Action: control.Reload}))
}

func (c *cli) versionCommand() *cobra.Command {
	return command("version", "Print the version", 0, 0, func([]string) error {
		say("mcpnap %s", c.version)
		return nil
	})
}
