package clients

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"mcpnap/proxy/cache"
	"mcpnap/proxy/home"
)

const (
	maxFileSize    = 512 << 20
	maxBackups     = 500
	maxBackupBytes = 1 << 30

	// staleLock is the age at which Claude Code itself takes over a lock.
	staleLock = 10 * time.Second
)

// A File is a place where a client may list servers.
type File struct {
	Client  *Client `json:"client"`
	Path    string  `json:"path"`
	Project string  `json:"project,omitempty"` // the folder that it belongs to; "" if it is the user's
	Named   bool    `json:"named,omitempty"`   // the user has asked for it by its path
	Plugin  bool    `json:"-"`
}

// Read parses the file. An error does not repeat the path.
func (f File) Read() (*Document, error) {
	info, err := os.Stat(f.Path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileSize) {
		return nil, fmt.Errorf("it is not a regular file of at most %d MiB", maxFileSize>>20)
	}
	data, err := os.ReadFile(f.Path)
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return nil, pathErr.Err
	}
	return parse(f, string(data))
}

// A Change is one write of a file.
type Change struct {
	File   File   `json:"file"`
	Backup string `json:"backup"` // the path of a copy from before; "" if nothing changed
	Digest string `json:"digest"` // of the text after
}

// Edit changes the file, after copying it into the folder backups. If the
// client writes the file meanwhile, edit runs again on what it wrote.
func (f File) Edit(backups string, edit func(*Document) error) (Change, error) {
	change := Change{File: f}
	unlock, err := f.lock()
	if err != nil {
		return change, err
	}
	defer unlock()
	err = home.Update(f.Path, func(old []byte) ([]byte, error) {
		d, err := parse(f, string(old))
		if err != nil {
			return nil, err
		}
		before := d.String()
		if err := edit(d); err != nil || d.String() == before {
			change.Backup = ""
			return old, err
		}
		name := time.Now().Format("2006-01-02T150405.000000") + "-" + f.Client.ID + "-" + filepath.Base(f.Path)
		change.Backup, change.Digest = filepath.Join(backups, name), cache.Digest(d.String())
		if err := home.WriteFile(change.Backup, old); err != nil {
			return nil, fmt.Errorf("cannot make a backup, so nothing was changed: %w", err)
		}
		return []byte(d.String()), nil
	})
	home.Prune(backups, maxBackups, maxBackupBytes)
	return change, err
}

// Before returns the file as it was before the change.
func (c Change) Before() (*Document, error) {
	data, err := os.ReadFile(c.Backup)
	if err != nil {
		return nil, err
	}
	return parse(c.File, string(data))
}

// Revert makes d what it was before the change, unless it has been edited since.
func (d *Document) Revert(c Change, before *Document) bool {
	untouched := cache.Digest(d.String()) == c.Digest
	if untouched {
		d.syntax = before.syntax
	}
	return untouched
}

// lock takes the lock that Claude Code holds while it rewrites its own file: a
// folder beside it, whose time shows that the holder lives.
func (f File) lock() (unlock func(), err error) {
	if filepath.Base(f.Path) != claudeFile {
		return func() {}, nil
	}
	path := f.Path + ".lock"
	for deadline := time.Now().Add(2 * staleLock); ; time.Sleep(50 * time.Millisecond) {
		if err = os.Mkdir(path, 0o700); err == nil {
			break
		} else if !errors.Is(err, os.ErrExist) {
			return nil, err
		} else if time.Now().After(deadline) {
			return nil, errors.New("another program keeps " + path)
		}
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > staleLock {
			_ = os.Remove(path) // the next Mkdir shows whether that worked
		}
	}
	released := make(chan struct{})
	go func() {
		for {
			select {
			case now := <-time.After(staleLock / 4):
				_ = os.Chtimes(path, now, now)
			case <-released:
				return
			}
		}
	}()
	return func() {
		close(released)
		_ = os.Remove(path) // if it stays, it goes stale
	}, nil
}
