// Package state stores what the app remembers between runs.
//
// Each file is a JSON object with a version. One from a later release is an
// error, so that it is never overwritten with less than it held.
package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"mcpnap/proxy"
	"mcpnap/proxy/home"
	"mcpnap/proxy/wire"
)

const version = 1

// ErrNewer is the error of a file that a later release wrote.
var ErrNewer = errors.New("a later release of mcpnap wrote it")

// Load reads path into v. A missing file leaves v as it is.
func Load(path string, v any) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	var head struct{ Version int }
	if err == nil {
		err = json.Unmarshal(data, &head)
	}
	if err == nil && head.Version > version {
		err = ErrNewer
	} else if err == nil {
		err = json.Unmarshal(data, v)
	}
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", path, err)
	}
	return nil
}

// Save writes v, which must encode as an object.
func Save(path string, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return home.WriteFile(path, []byte(wire.ValueOf(string(data)).Set("version", fmt.Sprint(version))+"\n"))
}

type serversFile struct {
	Servers []proxy.Record `json:"servers"`
}

// Servers returns the servers that the app knew when it last wrote them.
func Servers(dir home.Dir) ([]proxy.Record, error) {
	var file serversFile
	err := Load(dir.Path("state", "servers.json"), &file)
	return file.Servers, err
}

// SaveServers is the inverse of Servers.
func SaveServers(dir home.Dir, records []proxy.Record) error {
	return Save(dir.Path("state", "servers.json"), serversFile{records})
}

// Named returns the servers that have the given name or ID, and are not removed.
func Named(records []proxy.Record, name string) []proxy.Record {
	return slices.DeleteFunc(slices.Clone(records), func(r proxy.Record) bool { return r.Removed || r.Name != name && r.ID != name })
}
