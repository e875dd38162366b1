// Package config reads and edits config.json.
//
// Top-level settings go through viper, which adds defaults and MCPNAP_*
// variables. The servers do not, as viper would fold the case of their names
// and variables and split them at dots. Edits keep the file's comments and
// order, and a file that does not parse is never written.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mcpnap/app/jsonc"
	"mcpnap/proxy"
)

const maxFileSize = 1 << 20

// A Config is every setting.
type Config struct {
	Listen        string
	RequireToken  bool
	Tray          bool
	Notifications bool
	LowMemoryStop bool
	MemoryBudget  uint64 // zero for none

	Engine  proxy.Settings
	Defined []Server // those that have a command, in the file's order
	// Warnings name the keys that mean nothing, which are most likely typos.
	Warnings []string
}

// A Server is a command to be served over HTTP.
type Server struct {
	Name string
	Argv []string
	Env  map[string]string
	Dir  string // empty for the user's home
}

// A File is the path of a settings file.
type File string

// Load reads the settings. A file that is missing or empty gives the defaults.
func (f File) Load() (Config, error) {
	file, err := os.Open(string(f))
	if errors.Is(err, os.ErrNotExist) {
		return f.decode(nil)
	} else if err != nil {
		return Config{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return Config{}, err
	}
	return f.decode(data)
}

// Defaults returns the settings of an empty file.
func Defaults() (Config, error) { return File("").decode(nil) }

func (f File) decode(data []byte) (Config, error) {
	doc, err := f.parse(data)
	if err != nil {
		return Config{}, err
	}
	d := decoder{doc: doc, name: filepath.Base(string(f))}
	return d.config()
}

func (f File) parse(data []byte) (*jsonc.Doc, error) {
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than the limit of 1 MiB", filepath.Base(string(f)))
	}
	text, _, decodeErr := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if strings.TrimSpace(text) == "" {
		text = template
	}
	doc, err := jsonc.Parse(text)
	if err = cmp.Or(decodeErr, err); err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Base(string(f)), err)
	}
	return doc, nil
}

// template is what a new file starts from.
const template = `{
  // Changes apply as soon as you save. These are the defaults:
  // "idle_timeout": "1h",        // or "never"
  // "notify_after": "5s",
  // "notifications": true,
  // "memory_budget": "none",     // such as "8GB"
  // "low_memory_stop": true,
  // "ignore_env": [],            // variables that need not match for sharing
  // "listen": "127.0.0.1:9090",  // for the servers below that have a "command"
  // "auth": "token",             // or "none"
  //
  // A server, by name, may have: "mode" (shared, project or isolated),
  // "idle_timeout", "keep_running", "enabled", "extra_args", "ignore_env", "spare".
  "servers": {}
}
`
