// Package manage moves servers into mcpnap's care and out again: import,
// restore, remove and undo. It needs no running app.
//
// An entry that is edited in place carries all that is needed to restore it.
// What is added beside the user's entries, and what is deleted, is noted in a
// ledger so that it can be taken back.
package manage

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mcpnap/app/clients"
	"mcpnap/app/config"
	"mcpnap/app/desktop"
	"mcpnap/proxy/environ"
	"mcpnap/proxy/home"
	"mcpnap/proxy/link"
)

// A Manager acts for a user with the given environment.
type Manager struct {
	Home   home.Dir
	Config config.File
	Env    environ.Env
	Dir    string // the current folder, if there is one
}

// Survey reads the clients' files, with the named ones and all that were imported before.
func (m Manager) Survey(named ...string) *clients.Survey {
	l, _ := m.ledger() // whatever would write it reports the error
	return clients.Search{Env: m.Env, Dir: m.Dir, Named: named, Known: l.Files}.Survey()
}

// A Result is what happened to one file.
type Result struct {
	Path  string
	Names []string // of the servers that were changed in it
	Err   error
}

// Failures returns the errors among results, each with its path.
func Failures(results []Result) (err error) {
	for _, r := range results {
		if r.Err != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", r.Path, r.Err))
		}
	}
	return err
}

// Names returns the servers that results have changed.
func Names(results []Result) (names []string) {
	for _, r := range results {
		if r.Err == nil {
			names = appendNew(names, r.Names...)
		}
	}
	return names
}

func appendNew(list []string, more ...string) []string {
	for _, s := range more {
		if !slices.Contains(list, s) {
			list = append(list, s)
		}
	}
	return list
}

// A batch gathers edits, so that each file is backed up and written once.
type batch struct {
	files []clients.File
	names map[string][]string
	edits map[string][]func(*clients.Document) error
}

func (b *batch) add(file clients.File, edit func(*clients.Document) error, names ...string) {
	if b.edits == nil {
		b.names, b.edits = map[string][]string{}, map[string][]func(*clients.Document) error{}
	}
	if b.edits[file.Path] == nil {
		b.files = append(b.files, file)
	}
	b.names[file.Path] = appendNew(b.names[file.Path], names...)
	b.edits[file.Path] = append(b.edits[file.Path], edit)
}

// write edits each file. One that fails does not hold up the others.
func (m Manager) write(b *batch) (results []Result, changes []clients.Change) {
	for _, file := range b.files {
		change, err := file.Edit(m.Home.Path("backups"), func(d *clients.Document) error {
			for _, edit := range b.edits[file.Path] {
				if err := edit(d); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil || change.Backup != "" {
			results = append(results, Result{file.Path, b.names[file.Path], err})
		}
		if err == nil && change.Backup != "" {
			changes = append(changes, change)
		}
	}
	return results, changes
}

func (m Manager) ownFile() clients.File {
	return clients.File{Client: clients.Own, Path: string(m.Config)}
}

// Installed returns the path of one of our programs, to be written into a file.
// A link on the PATH is preferred, since package managers keep each version in
// a folder of its own.
func Installed(program string) (string, error) {
	sibling, err := link.Sibling(program)
	if err != nil {
		return "", fmt.Errorf("%s must be installed beside this program: %w", program, err)
	}
	if strings.Contains(sibling, "/AppTranslocation/") {
		return "", errors.New("macOS runs this copy from a temporary place; move mcpnap.app to Applications and open it there")
	}
	if _, isBundled := desktop.Bundle(sibling); isBundled {
		return sibling, nil // through a link it would not know its bundle
	}
	onPath, _ := exec.LookPath(program)
	a, errA := os.Stat(onPath)
	b, errB := os.Stat(sibling)
	if errA == nil && errB == nil && filepath.IsAbs(onPath) && os.SameFile(a, b) {
		return onPath, nil
	}
	return sibling, nil
}
