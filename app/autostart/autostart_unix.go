//go:build unix

package autostart

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"mcpnap/proxy/home"
)

func item() (path string, text func(argv []string) string, err error) {
	user, err := os.UserHomeDir()
	if runtime.GOOS == "darwin" {
		return filepath.Join(user, "Library", "LaunchAgents", label+".plist"), launchAgent, err
	}
	config := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(user, ".config"))
	return filepath.Join(config, "autostart", "mcpnap.desktop"), desktopEntry, err
}

// Enabled reports whether the app starts at login.
func Enabled() bool {
	path, _, homeErr := item()
	text, err := os.ReadFile(path)
	// Desktops switch an entry off by adding one of these.
	switchedOff := strings.Contains(string(text), "\nHidden=true") || strings.Contains(string(text), "\nX-GNOME-Autostart-enabled=false")
	return homeErr == nil && err == nil && !switchedOff
}

// Enable has argv run from the next login on.
func Enable(argv []string) error {
	path, text, err := item()
	if err != nil {
		return err
	}
	return home.WriteFile(path, []byte(text(argv)))
}

// Disable undoes Enable.
func Disable() error {
	path, _, err := item()
	if err == nil {
		err = os.Remove(path)
	}
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}
