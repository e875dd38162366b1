package environ

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// LookPath returns the program that command names for a process with
// environment e in folder dir. exec.LookPath would search our own PATH.
func (e Env) LookPath(command, dir string) (string, error) {
	if filepath.Base(command) != command {
		path, err := e.executable(Abs(command, dir))
		if err != nil {
			return "", fmt.Errorf("cannot run %q: %w", command, err)
		}
		return path, nil
	}
	for _, folder := range filepath.SplitList(e.Get("PATH")) {
		if path, err := e.executable(filepath.Join(Abs(folder, dir), command)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("command %q was not found on the PATH", command)
}

func (e Env) executable(path string) (string, error) {
	suffixes := []string{""}
	if runtime.GOOS == "windows" {
		// Beside npx.cmd lies a shell script, npx, that Windows cannot run.
		suffixes = strings.Split(strings.ToLower(cmp.Or(e.Get("PATHEXT"), ".com;.exe;.bat;.cmd")), ";")
		if slices.Contains(suffixes, strings.ToLower(filepath.Ext(path))) {
			suffixes = []string{""}
		}
	}
	for _, suffix := range suffixes {
		info, err := os.Stat(path + suffix)
		if err != nil {
			continue
		}
		if info.IsDir() || runtime.GOOS != "windows" && info.Mode()&0o111 == 0 {
			return "", fmt.Errorf("%s is not executable", path)
		}
		return path + suffix, nil
	}
	return "", os.ErrNotExist
}

// ResolvedPath returns PATH with links followed and repeats dropped. Version
// managers such as fnm give each terminal its own link to the same folder.
func (e Env) ResolvedPath(dir string) string {
	var folders []string
	for _, folder := range filepath.SplitList(e.Get("PATH")) {
		resolved, err := filepath.EvalSymlinks(Abs(folder, dir))
		if err == nil && !slices.Contains(folders, resolved) {
			folders = append(folders, resolved)
		}
	}
	return strings.Join(folders, string(filepath.ListSeparator))
}

// Home returns the user's home folder.
func (e Env) Home() string {
	if runtime.GOOS == "windows" {
		return e.Get("USERPROFILE") // a Unix shell there sets HOME to a path of its own kind
	}
	return e.Get("HOME")
}

// Abs returns path as seen from dir.
func Abs(path, dir string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
