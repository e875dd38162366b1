package home

import (
	"os"
	"path/filepath"
)

func shortDir() string { return filepath.Join(os.TempDir(), "mcpnap") }

// makePrivate has nothing to do: the profile and its Temp folder inherit an
// access list that admits only the user and administrators.
func makePrivate(string, bool) error { return nil }
