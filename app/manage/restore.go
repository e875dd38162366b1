package manage

import (
	"os"
	"slices"

	"mcpnap/app/clients"
)

// Restore takes the named servers, or all, out from behind the bridge, and
// takes back what import added for them. Other edits since then stay.
func (m Manager) Restore(names []string) (results []Result, err error) {
	chosen := func(name string) bool { return len(names) == 0 || slices.Contains(names, name) }
	survey := m.Survey()
	err = m.withLedger(func(l *ledger) error {
		var b batch
		for _, a := range slices.Backward(l.Additions) {
			if _, err := os.Stat(a.File.Path); err == nil && chosen(a.Name) {
				b.add(a.File, a.takeBack, a.Name)
			}
		}
		managed := slices.DeleteFunc(survey.Entries, func(e clients.Entry) bool {
			return e.Bridge == "" || e.File.Plugin || !chosen(e.Name) || l.isTeammates(e.File)
		})
		for _, group := range groupBy(managed, byFile) {
			b.add(group[0].File, func(d *clients.Document) error {
				return d.Unwrap(func(e clients.Entry) bool { return chosen(e.Name) })
			}, namesOf(group)...)
		}
		results, _ = m.write(&b)
		l.Additions = slices.DeleteFunc(l.Additions, func(a addition) bool {
			return chosen(a.Name) && !slices.ContainsFunc(results, func(r Result) bool { return r.Path == a.File.Path && r.Err != nil })
		})
		for i, r := range l.Removals {
			l.Removals[i].Restored = r.Restored || chosen(r.Name)
		}
		for _, file := range survey.Files {
			if file.Err != nil && l.knows(file.File) {
				results = append(results, Result{Path: file.File.Path, Err: file.Err})
			}
		}
		return nil
	})
	return results, err
}

func (l *ledger) knows(file clients.File) bool {
	return slices.ContainsFunc(l.Files, func(known clients.File) bool { return known.Path == file.Path })
}

// isTeammates reports whether a bridge in the file is another's doing: git tracks it, and import never edited it.
func (l *ledger) isTeammates(file clients.File) bool { return !l.knows(file) && file.Tracked() }

// takeBack deletes the addition, and the objects that were made to hold it.
// One that the user has edited is theirs, and stays.
func (a addition) takeBack(d *clients.Document) error {
	if digest(d.Get(a.Path...).Raw) == a.Digest {
		d.Delete(a.Path...)
	}
	deleteEmpty(d, a.Path[:len(a.Path)-1], a.Had)
	return nil
}

// deleteEmpty deletes what is empty of path, short of its first keep parts.
func deleteEmpty(d *clients.Document, path []string, keep int) {
	for ; len(path) > keep; path = path[:len(path)-1] {
		v := d.Get(path...)
		for range v.Members {
			return
		}
		if len(v.Items()) > 0 {
			return
		}
		d.Delete(path...)
	}
}
