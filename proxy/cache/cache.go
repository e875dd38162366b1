// Package cache keeps the answers to a server's handshake on disk.
//
// An entry is filed under a Key, which holds digests of everything that could
// change those answers, and never the values themselves. When no entry has the
// exact key, one that differs only in PATH or in credentials stands in, so a
// new terminal or a rotated token starts no server. The engine corrects a
// stand-in at the first real start.
//
// The cache is disposable. A file that is damaged or from a later format is a
// miss, and the least recently used files go when the limits are passed.
package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mcpnap/proxy/home"
	"mcpnap/proxy/wire"
)

const (
	formatVersion = 1
	maxFiles      = 2000
	maxBytes      = 128 << 20
)

// A Key identifies an entry. Each field is a Digest.
type Key struct {
	Recipe      string `json:"recipe"` // what must be equal: argv, protocol, declared variables, scripts
	Path        string `json:"path"`
	Program     string `json:"program"` // where the executable is
	Build       string `json:"build"`   // its size and time
	Credentials string `json:"credentials"`
}

// Digest returns the SHA-256 of a list of strings.
func Digest(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(h.Sum(nil))
}

// An Answer is the result or the error object of a response, as the server wrote it.
type Answer struct {
	Result string `json:"result,omitempty"`
	Error  string `json:"error,omitempty"`
}

// A List holds the pages of one list by cursor. The first is under "".
type List map[string]Answer

// An Entry is a recorded handshake. It is never changed once it is shared.
type Entry struct {
	// Hello answers initialize or server/discover. The error "method not
	// found" records that a server does not speak the modern era.
	Hello Answer          `json:"hello"`
	Lists map[string]List `json:"lists,omitempty"` // by method
}

// Answers iterates over every recorded answer.
func (e *Entry) Answers(yield func(Answer) bool) {
	if !yield(e.Hello) {
		return
	}
	for _, list := range e.Lists {
		for _, page := range list {
			if !yield(page) {
				return
			}
		}
	}
}

type file struct {
	Version int   `json:"version"`
	Key     Key   `json:"key"`
	Entry   Entry `json:"entry"`
}

// A Store is the path of a folder of entries.
type Store string

func (s Store) path(k Key) string {
	return filepath.Join(string(s), k.Recipe+"-"+Digest(k.Path, k.Program, k.Build, k.Credentials)[:32]+".json")
}

// Save records e under k.
func (s Store) Save(k Key, e *Entry) error {
	data, err := json.Marshal(file{formatVersion, k, *e})
	if err != nil {
		return err
	}
	defer home.Prune(string(s), maxFiles, maxBytes)
	return home.WriteFile(s.path(k), data)
}

// Load returns the entry for k or a stand-in for it, or nil.
func (s Store) Load(k Key) *Entry {
	if f := read(s.path(k)); f != nil {
		_ = os.Chtimes(s.path(k), time.Time{}, time.Now()) // only pruning depends on it
		return &f.Entry
	}
	var best *Entry
	for _, path := range s.siblings(k) {
		switch f := read(path); {
		case f == nil:
		case f.Key.Program == k.Program && f.Key.Build != k.Build: // the program was updated
		case f.Key.Credentials == k.Credentials:
			return &f.Entry
		default:
			best = withoutResources(f.Entry)
		}
	}
	return best
}

// Forget deletes the entry for k and all that could stand in for it.
func (s Store) Forget(k Key) error {
	var errs []error
	for _, path := range s.siblings(k) {
		errs = append(errs, os.Remove(path))
	}
	return errors.Join(errs...)
}

func (s Store) siblings(k Key) (paths []string) {
	files, _ := os.ReadDir(string(s)) // no folder, no entries
	for _, f := range files {
		if strings.HasPrefix(f.Name(), k.Recipe+"-") {
			paths = append(paths, filepath.Join(string(s), f.Name()))
		}
	}
	return paths
}

// withoutResources drops a resource list that could show another account's data.
func withoutResources(e Entry) *Entry {
	maps.DeleteFunc(e.Lists, func(method string, list List) bool {
		return method == "resources/list" &&
			(len(list) > 1 || len(wire.ValueOf(list[""].Result).Get("resources").Items()) > 0)
	})
	return &e
}

func read(path string) *file {
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	var f file
	if err == nil {
		err = f.decode(data)
	}
	if err != nil {
		slog.Warn("ignoring a damaged cache file", "path", path, "cause", err)
		return nil
	}
	return &f
}

func (f *file) decode(data []byte) error {
	if err := json.Unmarshal(data, f); err != nil {
		return err
	}
	if f.Version != formatVersion {
		return fmt.Errorf("its format is version %d", f.Version)
	}
	for answer := range f.Entry.Answers {
		if !wire.Valid(answer.Result + answer.Error) {
			return errors.New("a recorded answer is not JSON")
		}
	}
	return nil
}
