// Package bridge is the program that stands in a client's config where a
// server's command stood. It relays lines between the client and the app.
//
// Clients never restart a server that has died, so the bridge outlives the app.
// When the app goes, each open request gets one error and is not sent again.
// When an app is back, the session is restored without the client seeing it.
//
// There is a bridge per session, so it links as little as it can and holds no
// memory while it is quiet.
package bridge

import (
	"errors"
	"os"

	"mcpnap/proxy/home"
	"mcpnap/proxy/link"
)

const usage = `usage: mcpnap-bridge [--mode shared|project|isolated] [--env VAR]... NAME -- COMMAND [ARG...]

Stands in an MCP client's config for COMMAND, which mcpnap then starts only when
it is called. "mcpnap import" writes such entries.`

// Main runs the bridge on the standard streams and returns its exit status.
func Main(args []string) int {
	if len(args) == 1 && (args[0] == "-h" || args[0] == "--help") {
		_, _ = os.Stdout.WriteString(usage + "\n")
		return 0
	}
	hello, err := ParseArgs(args)
	if err != nil {
		warn(err.Error() + "\n" + usage)
		return 2
	}
	r, err := open(hello)
	if err != nil {
		warn("running " + hello.Name + " directly, as mcpnap is not available: " + err.Error())
		status, err := runDirectly(hello.Argv)
		if err != nil {
			warn(err.Error())
		}
		return status
	}
	r.run(standardStreams())
	return 0
}

func open(hello link.Hello) (*relay, error) {
	dir, homeErr := home.Find()
	cwd, cwdErr := os.Getwd()
	if err := errors.Join(homeErr, cwdErr); err != nil {
		return nil, err
	}
	hello.Dir, hello.Env, hello.PID = cwd, os.Environ(), os.Getpid()
	r := &relay{dir: dir, hello: hello}
	return r, r.greet(link.DialOrStart)
}

func warn(message string) { _, _ = os.Stderr.WriteString("mcpnap-bridge: " + message + "\n") }
