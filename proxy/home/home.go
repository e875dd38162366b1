// Package home names the files of mcpnap and writes them safely.
//
// Everything lives in one owner-only folder, ~/.mcpnap unless MCPNAP_HOME
// moves it. XDG variables play no part: some clients strip them, and a bridge
// must find the same folder as the app.
package home

import (
	"bytes"
	"errors"
	"hash/fnv"
	"os"
	"path/filepath"
	"strconv"
)

// A Dir is the absolute path of the folder.
type Dir string

// Find returns the folder that this process's environment names.
func Find() (Dir, error) {
	path := os.Getenv("MCPNAP_HOME")
	if path == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", errors.New("cannot find the mcpnap folder: " + err.Error())
		}
		path = filepath.Join(user, ".mcpnap")
	}
	path, err := filepath.Abs(path)
	return Dir(path), err
}

// Create makes the folder if it is missing.
func (d Dir) Create() error { return os.MkdirAll(string(d), 0o700) }

// Path returns the path of a file in the folder.
func (d Dir) Path(elem ...string) string {
	return filepath.Join(string(d), filepath.Join(elem...))
}

// Config returns the path of the settings file.
func (d Dir) Config() string { return d.Path("config.json") }

// AppLog returns the path of the app's own log.
func (d Dir) AppLog() string { return d.Path("mcpnap.log") }

// Log returns the path of a server's log. Names are users' text, so only their
// plain characters are used, and a digest keeps apart those that then collide
// or differ only in case.
func (d Dir) Log(server string) string {
	plain := []byte(server[:min(len(server), 40)])
	for i, c := range plain {
		if (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') {
			plain[i] = '_'
		}
	}
	return d.Path("logs", string(plain)+"-"+digest(server)+".log")
}

// maxSocketPath leaves room in sun_path, which is 104 bytes on macOS.
const maxSocketPath = 100

// Socket returns the path of the app's socket, in a folder that it has checked
// no other user can write to.
func (d Dir) Socket() (string, error) {
	dir, name := string(d), "mcpnap.sock"
	if len(dir)+len(name) >= maxSocketPath {
		dir, name = shortDir(), digest(dir)+".sock"
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return filepath.Join(dir, name), makePrivate(dir, dir == string(d))
}

func digest(s string) string {
	h := fnv.New64a()
	h.Write([]byte(s))
	return strconv.FormatUint(h.Sum64(), 36)
}

// WriteFile replaces path atomically with an owner-only file, making its folder.
func WriteFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return Replace(path, data, 0o600, nil)
}

// Update replaces a user's file with what edit makes of it, which is nil if it
// does not exist. If another program writes the file meanwhile, edit runs again.
func Update(path string, edit func(old []byte) ([]byte, error)) error {
	errChanged := errors.New(path + " keeps changing, so it was left alone")
	for range 5 {
		old, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		edited, err := edit(old)
		if err != nil || bytes.Equal(old, edited) {
			return err
		}
		mode := os.FileMode(0o600)
		if info, err := os.Stat(path); err == nil {
			mode = info.Mode().Perm()
		}
		err = Replace(path, edited, mode, func() error {
			if now, _ := os.ReadFile(path); !bytes.Equal(now, old) {
				return errChanged
			}
			return nil
		})
		if !errors.Is(err, errChanged) {
			return err
		}
	}
	return errChanged
}

// Replace writes data beside path and renames it into place. If path is a
// symbolic link, its target is replaced. A non-nil check runs just before the
// rename, and its error abandons the write.
func Replace(path string, data []byte, mode os.FileMode, check func() error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".mcpnap-*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(data)
	if err := errors.Join(err, temp.Chmod(mode), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if check != nil {
		if err := check(); err != nil {
			return err
		}
	}
	return os.Rename(temp.Name(), path)
}
