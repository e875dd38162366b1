//go:build unix

package home

import (
	"errors"
	"os"
	"strconv"
	"syscall"
)

// shortDir ignores TMPDIR, which clients and login items do not agree on.
func shortDir() string { return "/tmp/mcpnap-" + strconv.Itoa(os.Getuid()) }

// makePrivate checks that dir is the user's own and closes it to others.
// In a folder that everyone can write to, a link could be anyone's.
func makePrivate(dir string, followLink bool) error {
	stat := os.Lstat
	if followLink {
		stat = os.Stat
	}
	info, err := stat(dir)
	if err != nil {
		return err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); !ok || !info.IsDir() || int(owner.Uid) != os.Getuid() {
		return errors.New(dir + " is not a folder of this user, so it cannot hold the socket")
	}
	if info.Mode().Perm()&0o077 != 0 {
		return os.Chmod(dir, info.Mode().Perm()&0o700)
	}
	return nil
}
