package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/viper"

	"mcpnap/app/jsonc"
	"mcpnap/proxy"
	"mcpnap/proxy/httpfront"
	"mcpnap/proxy/wire"
)

var defaults = map[string]any{
	"listen": "127.0.0.1:9090", "auth": "token", "idle_timeout": "1h", "notify_after": "5s",
	"notifications": true, "tray": true, "drop_launcher": true, "memory_budget": "none", "low_memory_stop": true,
	"ignore_env": []string{}, "refuse_methods": []string{},
}

// serverKeys are the two spellings of the member that holds the servers.
var serverKeys = []string{"servers", "mcpServers"}

// A decoder turns a document into a Config, and keeps the first error.
type decoder struct {
	doc      *jsonc.Doc
	name     string
	err      error
	warnings []string
}

func (d *decoder) at(v wire.Value) string { return fmt.Sprintf("%s: line %d", d.name, d.doc.Line(v)) }

func (d *decoder) check(where, key string, err error) {
	if err != nil && d.err == nil {
		d.err = fmt.Errorf("%s: %s: %w", where, key, err)
	}
}

func (d *decoder) unknown(key string, v wire.Value) {
	d.warnings = append(d.warnings, fmt.Sprintf("%s: %q is not a setting", d.at(v), key))
}

func (d *decoder) config() (c Config, err error) {
	v := d.topLevel()
	c.Engine.Servers = map[string]proxy.ServerSettings{}
	for key, parse := range map[string]func(string) error{
		"listen":          into(&c.Listen, parseListen),
		"auth":            into(&c.RequireToken, parseAuth),
		"idle_timeout":    into(&c.Engine.IdleTimeout, parseDuration),
		"notify_after":    into(&c.Engine.NotifyAfter, parseDuration),
		"notifications":   into(&c.Notifications, parseBool),
		"tray":            into(&c.Tray, parseBool),
		"drop_launcher":   into(&c.Engine.DropLauncher, parseBool),
		"low_memory_stop": into(&c.LowMemoryStop, parseBool),
		"memory_budget":   into(&c.MemoryBudget, parseSize),
	} {
		d.check(d.source(key), key, parse(fmt.Sprint(v.Get(key))))
	}
	c.Engine.IgnoreEnv, c.Engine.RefuseMethods = v.GetStringSlice("ignore_env"), v.GetStringSlice("refuse_methods")
	d.check(d.source("ignore_env"), "ignore_env", checkPatterns(c.Engine.IgnoreEnv))

	for _, key := range serverKeys {
		servers := d.doc.Get(key)
		if servers.Exists() && !servers.IsObject() && servers.Raw != "null" {
			d.check(d.at(servers), key, errors.New("must be an object with a member per server"))
		}
		for name, server := range servers.Members {
			d.server(&c, name, server)
		}
	}
	c.Warnings = d.warnings
	return c, d.err
}

func (d *decoder) topLevel() *viper.Viper {
	v, file := viper.New(), map[string]any{}
	for key, value := range defaults {
		v.SetDefault(key, value)
	}
	v.SetEnvPrefix("mcpnap")
	v.AutomaticEnv()
	for key, member := range d.doc.Get().Members {
		switch initial, known := defaults[key]; initial.(type) {
		case []string:
			var list []string
			d.check(d.at(member), key, decodeJSON(member, &list))
			file[key] = list
		default:
			if !known && !slices.Contains(serverKeys, key) && key != "$schema" && key != "version" {
				d.unknown(key, member)
			} else if known && member.IsString() {
				file[key] = member.String()
			} else if known && member.Raw != "null" {
				file[key] = member.Raw
			}
		}
	}
	d.check(d.name, "settings", v.MergeConfigMap(file))
	return v
}

// source says where a top-level setting came from.
func (d *decoder) source(key string) string {
	if variable := "MCPNAP_" + strings.ToUpper(key); os.Getenv(variable) != "" {
		return variable
	}
	return d.at(d.doc.Get(key))
}

func (d *decoder) server(c *Config, name string, object wire.Value) {
	if _, repeated := c.Engine.Servers[name]; repeated || name == "" || !object.IsObject() {
		d.check(d.at(object), strconv.Quote(name), errors.New("a server must be an object with a name of its own"))
	}
	var (
		own           proxy.ServerSettings
		defined       = Server{Name: name}
		command, idle string
		enabled       = true
	)
	fields := map[string]any{
		"command": &command, "args": &defined.Argv, "env": &defined.Env, "cwd": &defined.Dir, "type": new(string),
		"mode": &own.Mode, "idle_timeout": &idle, "keep_running": &own.KeepRunning, "enabled": &enabled,
		"extra_args": &own.ExtraArgs, "ignore_env": &own.IgnoreEnv, "spare": &own.Spare,
	}
	check := func(key string, err error) { d.check(d.at(jsonc.Get(object, key)), name+": "+key, err) }
	for key, member := range object.Members {
		if fields[key] == nil {
			d.unknown(key, member)
		} else {
			check(key, decodeJSON(member, fields[key]))
		}
	}
	check("mode", own.Mode.Validate())
	check("ignore_env", checkPatterns(own.IgnoreEnv))
	if idle != "" {
		check("idle_timeout", into(&own.IdleTimeout, parseDuration)(idle))
	}
	own.Disabled = !enabled
	c.Engine.Servers[name] = own

	if command != "" {
		defined.Argv = slices.Insert(defined.Argv, 0, command)
		c.Defined = append(c.Defined, defined)
	} else if len(defined.Argv)+len(defined.Env) > 0 {
		d.check(d.at(object), name, errors.New(`"args" and "env" need a "command"; a bridged server takes "extra_args"`))
	}
}

func decodeJSON(v wire.Value, target any) error {
	if json.Unmarshal([]byte(v.Raw), target) == nil {
		return nil
	}
	switch target.(type) {
	case *bool:
		return errors.New("must be true or false")
	case *[]string:
		return errors.New("must be a list of strings")
	case *map[string]string:
		return errors.New("must be an object whose values are strings")
	}
	return errors.New("must be a string")
}

func into[T any](target *T, parse func(string) (T, error)) func(string) error {
	return func(text string) (err error) {
		*target, err = parse(strings.TrimSpace(text))
		return err
	}
}

func parseDuration(text string) (time.Duration, error) {
	if strings.EqualFold(text, "never") {
		return proxy.Never, nil
	}
	if d, err := time.ParseDuration(text); err == nil && d > 0 {
		return d, nil
	}
	return 0, fmt.Errorf(`%q is not a time such as "90s", "1h30m" or "never"`, text)
}

func parseBool(text string) (bool, error) {
	b, err := strconv.ParseBool(text)
	if err != nil {
		return false, fmt.Errorf("%q is not true or false", text)
	}
	return b, nil
}

// parseSize wants a unit, and no comma: "1,5GB" would be read as 15.
func parseSize(text string) (uint64, error) {
	size, err := humanize.ParseBytes(cmp.Or(strings.TrimPrefix(text, "none"), "0"))
	if err != nil || strings.Contains(text, ",") || size != 0 && size < 1e6 {
		return 0, fmt.Errorf(`%q is not a size such as "8GB" or "none"`, text)
	}
	return size, nil
}

func parseAuth(text string) (requireToken bool, err error) {
	if text != "token" && text != "none" {
		return true, fmt.Errorf(`%q is not "token" or "none"`, text)
	}
	return text == "token", nil
}

func parseListen(text string) (string, error) {
	host, port, err := net.SplitHostPort(text)
	if number, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || number == 0 {
		return "", fmt.Errorf(`%q is not an address such as "127.0.0.1:9090"`, text)
	}
	if !httpfront.IsLoopback(host) {
		return "", fmt.Errorf("%q is not a loopback address; whoever can reach it could run your servers", text)
	}
	return text, nil
}

func checkPatterns(patterns []string) error {
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("%q is not a valid pattern", pattern)
		}
	}
	return nil
}
