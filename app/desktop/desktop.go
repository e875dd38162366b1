// Package desktop answers whether there is a graphical session, and opens files in it.
package desktop

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"mcpnap/proxy/link"
)

// openerPatience is how long a failure to open a file is waited for.
const openerPatience = 3 * time.Second

var variables = strings.Fields(`DBUS_SESSION_BUS_ADDRESS DISPLAY WAYLAND_DISPLAY XAUTHORITY
	XDG_RUNTIME_DIR XDG_CURRENT_DESKTOP XDG_SESSION_TYPE XDG_DATA_DIRS`)

// Join moves this process to the session that env belongs to. An app that a
// client started may know of none, as some clients strip these variables.
func Join(env []string) {
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(variables, name) {
			_ = os.Setenv(name, value) // Check reports what follows from a failure
		}
	}
}

// Bundle returns the macOS application that the program at path is part of.
func Bundle(path string) (bundle string, ok bool) {
	name, _, ok := strings.Cut(path, ".app/Contents/MacOS/")
	return name + ".app", ok
}

// Open shows a text file in the user's editor.
func Open(path string) error {
	if _, err := os.Stat(path); err != nil {
		return err
	}
	cmd := opener(path)
	link.Detach(cmd)
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("cannot open %s: %w", path, err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	select {
	case err := <-ended:
		if err != nil {
			return fmt.Errorf("cannot open %s: %s: %w", path, cmd.Args[0], err)
		}
	case <-time.After(openerPatience): // it has become the editor
	}
	return nil
}
