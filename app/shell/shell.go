// Package shell deals with the user's shell: the PATH that it sets up, and
// commands written for it.
package shell

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpnap/proxy/link"
)

const profilePatience = 5 * time.Second

// Path returns the PATH of a terminal. A login item has a bare one, without
// Homebrew or a version manager. Folders that only our own has come first, as
// someone put them there for this run.
var Path = sync.OnceValue(func() string {
	login := filepath.SplitList(loginPath())
	own := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool { return slices.Contains(login, folder) })
	return strings.Join(slices.Concat(own, login), string(filepath.ListSeparator))
})

func loginPath() (path string) {
	if runtime.GOOS == "windows" {
		return "" // every process gets the user's PATH from the registry
	}
	ctx, cancel := context.WithTimeout(context.Background(), profilePatience)
	defer cancel()
	// Version managers hook into the files that only an interactive shell reads.
	cmd := exec.CommandContext(ctx, cmp.Or(os.Getenv("SHELL"), "/bin/sh"), "-l", "-i", "-c", "echo; /usr/bin/env")
	cmd.WaitDelay = time.Second
	link.Detach(cmd) // or it would take over our terminal
	output, err := cmd.Output()
	for line := range strings.Lines(string(output)) {
		if value, ok := strings.CutPrefix(line, "PATH="); ok {
			path = strings.TrimSuffix(value, "\n")
		}
	}
	if path == "" {
		slog.Warn("cannot read the PATH of the login shell", "cause", err)
	}
	return path
}

// Quote returns a command as it would be typed into a POSIX shell.
func Quote(argv ...string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:=@+,"
	words := slices.Clone(argv)
	for i, word := range words {
		if word == "" || strings.Trim(word, plain) != "" {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
