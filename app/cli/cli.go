// Package cli is the command line.
//
// A command that acts on running servers sends the app the request that the
// menu would. One that edits files does so itself, so that it works with no
// app, and then tells the app if there is one.
package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"mcpnap/app/config"
	"mcpnap/app/control"
	"mcpnap/app/format"
	"mcpnap/app/manage"
	"mcpnap/app/state"
	"mcpnap/proxy"
	"mcpnap/proxy/home"
)

// errReported fails a command that has already said why.
var errReported = errors.New("reported")

type cli struct {
	ctx     context.Context
	version string
	home    home.Dir
	stdin   *bufio.Reader
}

// Main runs the command of os.Args and returns its exit status.
func Main(version string) int {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	cobra.MousetrapHelpText = "" // a double click starts the tray
	cobra.EnableCommandSorting = false
	c := &cli{ctx: ctx, version: version, stdin: bufio.NewReader(os.Stdin)}
	switch err := c.commands().Execute(); {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		return 130
	case !errors.Is(err, errReported):
		complain(err)
	}
	return 1
}

func (c *cli) commands() *cobra.Command {
	root := c.rootCommand()
	var homeFlag string
	root.PersistentFlags().StringVar(&homeFlag, "home", "", "the folder of mcpnap's files (default $MCPNAP_HOME, or ~/.mcpnap)")
	root.PersistentPreRunE = func(*cobra.Command, []string) (err error) {
		if homeFlag != "" {
			err = os.Setenv("MCPNAP_HOME", homeFlag)
		}
		dir, findErr := home.Find()
		c.home = dir
		return errors.Join(err, findErr)
	}
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Set up:", c.auditCommand(), c.importCommand(), c.restoreCommand(), c.removeCommand(), c.warmCommand(), c.doctorCommand())
	group("Servers:", c.statusCommand(), c.killCommand(), c.startCommand(), c.refreshCommand(), c.setCommand(), c.callCommand(), c.logsCommand())
	group("HTTP:", c.addCommand(), c.urlCommand())
	group("The app:", c.serveCommand(), c.autostartCommand(), c.quitCommand(), c.versionCommand())
	return root
}

// command returns a command that takes from least to most arguments, or any more if most is negative.
func command(use, short string, least, most int, run func(args []string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, RunE: func(_ *cobra.Command, args []string) error { return run(args) },
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < least || most >= 0 && len(args) > most {
				return errors.New("usage: mcpnap " + use)
			}
			return nil
		},
	}
}

// named has the shell complete a command's first argument with the names of servers.
func (c *cli) named(cmd *cobra.Command) *cobra.Command {
	cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		if len(args) == 0 || strings.Contains(cmd.Use, "NAME...") {
			for _, record := range c.records() {
				if !record.Removed {
					names = append(names, format.Text(record.Name))
				}
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	return cmd
}

// records returns the servers that the app knows, or last knew.
func (c *cli) records() []proxy.Record {
	_, _ = c.ask(control.Request{Action: control.Save}) // with no app, the file is current
	records, _ := state.Servers(c.home)                 // the app reports a damaged file
	return records
}

func (c *cli) ask(r control.Request) (control.Response, error) { return control.Ask(c.ctx, c.home, r) }

// askOrStart starts the app if need be, and lends it our folder and environment.
func (c *cli) askOrStart(r control.Request) (control.Response, error) {
	r.Dir, _ = os.Getwd() // it only breaks ties
	r.Env = os.Environ()
	return control.AskOrStart(c.ctx, c.home, r)
}

// tell passes news to the app, if one runs.
func (c *cli) tell(r control.Request) error {
	if _, err := c.ask(r); !errors.Is(err, control.ErrNotRunning) {
		return err
	}
	return nil
}

// status returns the app's, which is zero if none runs.
func (c *cli) status() control.Status {
	response, _ := c.ask(control.Request{Action: control.GetStatus})
	return response.Status
}

// manager uses the settings file of the running app, which "serve --config" may have chosen.
func (c *cli) manager() manage.Manager {
	m := manage.Manager{Home: c.home, Config: config.File(c.home.Config()), Env: os.Environ()}
	if path := c.status().Config; path != "" {
		m.Config = config.File(path)
	}
	if dir, err := os.Getwd(); err == nil {
		m.Dir, _ = filepath.EvalSymlinks(dir) // clients know a folder by its real path
	}
	return m
}

// confirm asks a question whose default is yes. The end of the input is a no.
func (c *cli) confirm(question string) bool {
	fmt.Print(question, " [Y/n] ")
	answered := make(chan bool, 1)
	go func() {
		line, err := c.stdin.ReadString('\n')
		answer := strings.ToLower(strings.TrimSpace(line))
		if err != nil {
			fmt.Println()
		}
		answered <- answer == "y" || answer == "yes" || answer == "" && err == nil
	}()
	select {
	case yes := <-answered:
		return yes
	case <-c.ctx.Done():
		return false
	}
}

func printJSON(v any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}
