package manage

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"mcpnap/app/clients"
	"mcpnap/app/config"
	"mcpnap/app/jsonc"
)

const maxRemovals = 20

// A Target is a server to remove.
type Target struct {
	Name string `json:"name"`
	// IDs are the engine's, which are for the caller to forget and recall.
	IDs []string `json:"ids,omitempty"`
	// Command, with secrets masked, spares the namesakes that run another, and
	// the settings that they have in common.
	Command []string `json:"-"`
}

type removal struct {
	Target
	Changes  []clients.Change      `json:"changes"`
	Deleted  map[string][][]string `json:"deleted"`            // the paths of members, by file
	Disabled []string              `json:"disabled,omitempty"` // projects whose .mcp.json still lists it
	// Restored is set if a restore came since, which would have taken it out from behind the bridge.
	Restored bool `json:"restored,omitempty"`
}

func disabledPath(project string) []string {
	return []string{"projects", clients.ProjectKey(project), clients.DisabledKey}
}

// Remove deletes a server from the clients' files and from ours. An entry that
// teammates share is turned off for this user instead.
func (m Manager) Remove(t Target) (results []Result, err error) {
	entries := m.Survey().Entries
	err = m.withLedger(func(l *ledger) error {
		r, b := removal{Target: t, Deleted: map[string][][]string{}}, batch{}
		remove := func(file clients.File, path []string) {
			r.Deleted[file.Path] = append(r.Deleted[file.Path], path)
			b.add(file, func(d *clients.Document) error {
				if d.Delete(path...); d.Get(path...).Exists() {
					return fmt.Errorf("%s is written in a way that cannot be edited safely", t.Name)
				}
				return nil
			}, t.Name)
		}
		fits := func(e clients.Entry) bool { return e.Answers(t.Name) && (t.Command == nil || e.Runs(t.Command)) }
		for _, e := range entries {
			// An original goes with its shadow, even if it has changed since.
			shadowed := e.File.Project != "" && e.Name == t.Name && slices.ContainsFunc(entries, func(local clients.Entry) bool {
				return fits(local) && slices.Equal(local.Path, shadowPath(e))
			})
			switch isShared := filepath.Base(e.File.Path) == ".mcp.json"; {
			case e.File.Plugin || !fits(e) && (!shadowed || !isShared):
			case isShared && e.Bridge == "" && (!fits(e) || e.File.Tracked()):
				if !e.Disabled {
					r.Disabled = append(r.Disabled, e.File.Project)
					b.add(clients.ClaudeFile(m.Env), func(d *clients.Document) error {
						return editList(d, disabledPath(e.File.Project), func(names []string) []string { return appendNew(names, e.Name) })
					}, t.Name)
				}
			case e.Bridge == "" && e.File.Tracked():
				results = append(results, Result{Path: e.File.Path, Err: errors.New("git tracks it, so it was left; delete the entry by hand")})
			default:
				remove(e.File, e.Path)
			}
		}
		if path := m.ownMember(t); path != nil {
			remove(m.ownFile(), path)
		}

		written, changes := m.write(&b)
		if results, r.Changes = append(written, results...), changes; len(results)+len(t.IDs) == 0 {
			return fmt.Errorf("no server is named %q", t.Name)
		}
		if len(changes)+len(t.IDs) > 0 {
			l.Removals = append(l.Removals[max(0, len(l.Removals)+1-maxRemovals):], r)
		}
		return nil
	})
	return results, err
}

// ownMember returns the path of what our settings hold of t, if that is t's alone.
func (m Manager) ownMember(t Target) []string {
	d, err := m.ownFile().Read()
	if err != nil {
		return nil
	}
	for _, e := range d.Entries() {
		if e.Name == t.Name && (t.Command == nil || e.Runs(t.Command)) {
			return config.ServerPath(d.Get(), t.Name)
		}
	}
	return nil
}

func editList(d *clients.Document, path []string, edit func([]string) []string) error {
	before := clients.Strings(d.Get(path...))
	if after := edit(slices.Clone(before)); !slices.Equal(before, after) {
		return d.Set(jsonc.Encode(after), path...)
	}
	return nil
}

// LastRemoved returns the name that Undo would bring back, or "".
func (m Manager) LastRemoved() string {
	if l, _ := m.ledger(); len(l.Removals) > 0 { // a ledger that cannot be read has nothing to undo
		return l.Removals[len(l.Removals)-1].Name
	}
	return ""
}

// Undo takes back the latest Remove.
func (m Manager) Undo() (t Target, results []Result, err error) {
	err = m.withLedger(func(l *ledger) error {
		if len(l.Removals) == 0 {
			return errors.New("there is no removal to undo")
		}
		r, b := l.Removals[len(l.Removals)-1], batch{}
		for _, change := range r.Changes {
			unwrap := r.Restored && !l.isTeammates(change.File)
			b.add(change.File, func(d *clients.Document) error { return r.undo(d, change, unwrap) }, r.Name)
		}
		for _, project := range r.Disabled {
			// Claude Code moves the list there when it next runs.
			personal := clients.ClaudeSettings(project)[0]
			if _, err := personal.Read(); err == nil {
				b.add(personal, func(d *clients.Document) error { return editList(d, []string{clients.DisabledKey}, r.without) }, r.Name)
			}
		}
		t = r.Target
		if results, _ = m.write(&b); Failures(results) == nil {
			l.Removals = l.Removals[:len(l.Removals)-1]
		}
		return nil
	})
	return t, results, err
}

func (r removal) without(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return name == r.Name })
}

func (r removal) undo(d *clients.Document, change clients.Change, unwrap bool) error {
	before, err := change.Before()
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(slices.Clone(r.Deleted[change.File.Path]), func(path []string) bool {
		return d.Get(path...).Exists() || !before.Get(path...).Exists()
	})
	if !d.Revert(change, before) {
		for _, path := range missing {
			err = errors.Join(err, d.Set(before.Get(path...).Raw, path...))
		}
		for _, project := range r.Disabled {
			err = errors.Join(err, editList(d, disabledPath(project), r.without))
		}
	}
	if err != nil || !unwrap {
		return err
	}
	return d.Unwrap(func(e clients.Entry) bool {
		return slices.ContainsFunc(missing, func(path []string) bool { return slices.Equal(path, e.Path) })
	})
}
