package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpnap/app/jsonc"
	"mcpnap/proxy"
	"mcpnap/proxy/home"
	"mcpnap/proxy/wire"
)

// Keys are the settings of a server that Set takes.
var Keys = []string{"mode", "idle_timeout", "keep_running", "enabled", "extra_args", "ignore_env", "spare"}

// Create writes the commented template if there is no file.
func (f File) Create() error {
	if _, err := os.Stat(string(f)); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return home.WriteFile(string(f), []byte(template))
}

// ServerPath returns where the settings root hold a server, or would.
func ServerPath(root wire.Value, name string) []string {
	key, other := serverKeys[0], serverKeys[1]
	if root.Get(other, name).Exists() || root.Get(other).Exists() && !root.Get(key).Exists() {
		key = other
	}
	return []string{key, name}
}

// edit changes the member of one server, if the result is a valid file.
func (f File) edit(name string, change func(doc *jsonc.Doc, path []string) error) error {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return err
	}
	return home.Update(string(f), func(old []byte) ([]byte, error) {
		doc, err := f.parse(old)
		if err != nil {
			return nil, err
		}
		if err := change(doc, ServerPath(doc.Get(), name)); err != nil {
			return nil, err
		}
		_, err = f.decode([]byte(doc.String()))
		return []byte(doc.String()), err
	})
}

// Set applies assignments of the form KEY=VALUE to a server. An empty value
// restores the default. For a list, += adds words and -= takes them out.
func (f File) Set(name string, assignments []string) error {
	return f.edit(name, func(doc *jsonc.Doc, path []string) error {
		for _, assignment := range assignments {
			key, value, err := parseAssignment(assignment, doc.Get(path...))
			if err == nil && value == "" {
				doc.Delete(append(path, key)...)
			} else if err == nil {
				err = doc.Set(value, append(path, key)...)
			}
			if err != nil {
				return err
			}
		}
		if doc.Source(doc.Get(path...)) == "{}" {
			doc.Delete(path...)
		}
		return nil
	})
}

// parseAssignment returns the value as JSON, or "" for the default.
func parseAssignment(assignment string, server wire.Value) (key, value string, err error) {
	key, text, ok := strings.Cut(assignment, "=")
	if !ok {
		return "", "", fmt.Errorf("%q is not of the form KEY=VALUE", assignment)
	}
	if list := strings.TrimRight(key, "+-"); list != key {
		key, text = list, changeList(server.Get(list), strings.Fields(text), strings.HasSuffix(key, "+"))
	}
	switch key {
	case "mode":
		value, err = jsonc.Encode(text), proxy.Mode(text).Validate()
	case "idle_timeout":
		value = jsonc.Encode(text)
		_, err = parseDuration(text)
	case "keep_running", "enabled":
		var on bool
		on, err = parseBool(text)
		value = jsonc.Encode(on)
	case "extra_args", "ignore_env", "spare":
		list := strings.Fields(text)
		if strings.HasPrefix(text, "[") {
			err = decodeJSON(wire.ValueOf(text), &list)
		}
		value = jsonc.Encode(list)
	default:
		return "", "", fmt.Errorf("%q is not one of: %s", key, strings.Join(Keys, ", "))
	}
	if text == "" {
		return key, "", nil
	} else if err != nil {
		return "", "", fmt.Errorf("%s: %w", key, err)
	}
	return key, value, nil
}

// changeList returns list as JSON with words added or taken out, or "" if nothing is left.
func changeList(list wire.Value, words []string, add bool) string {
	var items []string
	_ = decodeJSON(list, &items) // an absent list is empty
	for i := range items {
		if len(items)-i >= len(words) && slices.Equal(items[i:i+len(words)], words) {
			items = slices.Delete(items, i, i+len(words))
			break
		}
	}
	if add {
		items = append(items, words...)
	}
	if len(items) == 0 {
		return ""
	}
	return jsonc.Encode(items)
}

// Define adds a server to be served over HTTP. Settings under its name stay.
func (f File) Define(s Server) error {
	return f.edit(s.Name, func(doc *jsonc.Doc, path []string) error {
		if doc.Get(append(path, "command")...).Exists() {
			return fmt.Errorf("%s is already defined; remove it first, or edit %s", s.Name, f)
		}
		err := errors.Join(
			doc.Set(jsonc.Encode(s.Argv[0]), append(path, "command")...),
			doc.Set(jsonc.Encode(s.Argv[1:]), append(path, "args")...),
		)
		if len(s.Env) > 0 {
			err = errors.Join(err, doc.Set(jsonc.Encode(s.Env), append(path, "env")...))
		}
		if s.Dir != "" {
			err = errors.Join(err, doc.Set(jsonc.Encode(s.Dir), append(path, "cwd")...))
		}
		return err
	})
}
