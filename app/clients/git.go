package clients

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"mcpnap/proxy/proctree"
)

func workTree(dir string) (root string, ok bool) {
	for root = dir; ; root = filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, ".git")); err == nil {
			return root, true
		} else if root == filepath.Dir(root) {
			return dir, false
		}
	}
}

// topFolder returns the top of the work tree that holds dir, or else dir.
func topFolder(dir string) string {
	root, _ := workTree(dir)
	return root
}

// ProjectKey returns the name under which Claude Code keeps the local scope of
// dir. A linked work tree shares that of its repository.
func ProjectKey(dir string) string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	root := topFolder(dir)
	link, _ := os.ReadFile(filepath.Join(root, ".git")) // a folder, unless the tree is linked
	if main, _, ok := strings.Cut(strings.TrimPrefix(string(link), "gitdir: "), "/.git/worktrees/"); ok && filepath.IsAbs(main) {
		root = main
	}
	return filepath.ToSlash(root)
}

// Tracked reports whether a project's file is shared through git. If git cannot
// say, it is taken to be.
func (f File) Tracked() bool {
	// Without the developer tools, macOS answers "git" with a dialog, so it is not run idly.
	if _, inRepository := workTree(filepath.Dir(f.Path)); f.Project == "" || !inRepository {
		return false
	}
	cmd := exec.Command("git", "-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "--error-unmatch", "--", filepath.Base(f.Path))
	cmd.Dir = filepath.Dir(f.Path)
	proctree.HideWindow(cmd)
	exit, failed := errors.AsType[*exec.ExitError](cmd.Run())
	return !failed || exit.ExitCode() != 1
}
