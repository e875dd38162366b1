package manage

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/gofrs/flock"

	"mcpnap/app/clients"
	"mcpnap/app/state"
	"mcpnap/proxy/cache"
)

// The ledger is state/imports.json. It holds places and digests, never values.
type ledger struct {
	Files     []clients.File `json:"files"` // that were edited
	Additions []addition     `json:"additions,omitempty"`
	Removals  []removal      `json:"removals,omitempty"` // the latest last
}

// An addition is a member that import put into a file: a shadow, a token or an
// adopted server.
type addition struct {
	Name   string       `json:"name"` // of the server
	File   clients.File `json:"file"`
	Path   []string     `json:"path"`
	Digest string       `json:"digest"`
	// Had is the number of leading parts of Path that the file had before.
	Had int `json:"had"`
	// Original is the digest of the entry that a shadow copies.
	Original string `json:"original,omitempty"`
}

// digest is equal for two spellings of one JSON value, as clients rewrite their files.
func digest(text string) string {
	var value any
	_ = json.Unmarshal([]byte(text), &value) // nothing is null
	canonical, _ := json.Marshal(value)
	return cache.Digest(string(canonical))
}

func (l *ledger) addition(file string, path []string) *addition {
	if i := slices.IndexFunc(l.Additions, func(a addition) bool { return a.File.Path == file && slices.Equal(a.Path, path) }); i >= 0 {
		return &l.Additions[i]
	}
	return nil
}

func (l *ledger) note(a addition) {
	if old := l.addition(a.File.Path, a.Path); old != nil {
		old.Digest, old.Original = a.Digest, a.Original
		return
	}
	l.Additions = append(l.Additions, a)
}

func (l *ledger) remember(file clients.File) {
	l.Files = append(slices.DeleteFunc(l.Files, func(known clients.File) bool { return known.Path == file.Path }), file)
}

func (m Manager) ledgerPath() string { return m.Home.Path("state", "imports.json") }

func (m Manager) ledger() (*ledger, error) {
	l := new(ledger)
	return l, state.Load(m.ledgerPath(), l)
}

// withLedger lets one process at a time change the files and the ledger.
func (m Manager) withLedger(change func(*ledger) error) error {
	lock := flock.New(m.Home.Path("imports.lock"))
	defer lock.Close()
	if err := errors.Join(m.Home.Create(), lock.Lock()); err != nil {
		return err
	}
	l, err := m.ledger()
	if err != nil {
		return err
	}
	err = change(l)
	return errors.Join(err, state.Save(m.ledgerPath(), l))
}
