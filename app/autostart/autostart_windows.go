package autostart

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

const (
	runKey    = `Software\Microsoft\Windows\CurrentVersion\Run`
	valueName = "mcpnap"
)

// Enabled reports whether the app starts at login.
func Enabled() bool {
	return withRunKey(func(key registry.Key) error {
		_, _, err := key.GetStringValue(valueName)
		return err
	}) == nil
}

// Enable has argv run from the next login on, by the twin that opens no console if there is one.
func Enable(argv []string) error {
	twin := filepath.Join(filepath.Dir(argv[0]), "mcpnapw.exe")
	if _, err := os.Stat(twin); err == nil {
		argv = append([]string{twin}, argv[1:]...)
	}
	return withRunKey(func(key registry.Key) error { return key.SetStringValue(valueName, windows.ComposeCommandLine(argv)) })
}

// Disable undoes Enable.
func Disable() error {
	err := withRunKey(func(key registry.Key) error { return key.DeleteValue(valueName) })
	if errors.Is(err, registry.ErrNotExist) {
		return nil
	}
	return err
}

func withRunKey(use func(registry.Key) error) error {
	key, _, err := registry.CreateKey(registry.CURRENT_USER, runKey, registry.QUERY_VALUE|registry.SET_VALUE)
	if err != nil {
		return err
	}
	defer key.Close()
	return use(key)
}
