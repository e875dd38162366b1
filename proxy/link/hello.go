// Package link is how another process reaches the app: it finds the socket,
// starts the app if need be, and defines the hello that opens a session.
//
// A bridge outlives upgrades of the app, so the hello never changes meaning. It
// is one line: "mcpnap 1", then fields written as key="value" in Go's quoting,
// which unlike JSON carries any bytes that a path or a variable may hold.
// Unknown keys are ignored. The app answers "ok", or "error" and a cause, and
// after "ok" both sides send JSON-RPC lines.
package link

import (
	"errors"
	"strconv"
	"strings"
)

const (
	// Prefix begins the hello of every version.
	Prefix  = "mcpnap "
	version = "1"

	// Accepted is the app's answer to a hello that it can serve.
	Accepted = "ok"
	// Refused begins its answer otherwise.
	Refused = "error "
)

// A Hello says which server a bridge stands for, and how its client would have started it.
type Hello struct {
	Name     string
	Argv     []string
	Dir      string
	Env      []string
	Mode     string
	Declared []string
	PID      int  // of the bridge
	Resumed  bool // the session began with an earlier run of the app
}

// Line returns the hello as it is sent.
func (h Hello) Line() string {
	line := []byte(Prefix + version)
	add := func(key string, values ...string) {
		for _, value := range values {
			line = strconv.AppendQuote(append(append(append(line, ' '), key...), '='), value)
		}
	}
	add("name", h.Name)
	add("mode", h.Mode)
	add("dir", h.Dir)
	add("pid", strconv.Itoa(h.PID))
	add("resumed", strconv.FormatBool(h.Resumed))
	add("arg", h.Argv...)
	add("declared", h.Declared...)
	add("env", h.Env...)
	return string(line)
}

// ParseHello is the inverse of Line.
func ParseHello(line string) (h Hello, err error) {
	got, rest, _ := strings.Cut(strings.TrimPrefix(line, Prefix), " ")
	if got != version {
		return h, errors.New("the running app does not know this bridge's hello; quit it so that the newer one starts")
	}
	for rest != "" {
		key, text, _ := strings.Cut(rest, "=")
		quoted, err := strconv.QuotedPrefix(text)
		if err != nil {
			return h, errors.New("a field of the hello is not quoted")
		}
		value, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it
		h.set(key, value)
		rest = strings.TrimPrefix(text[len(quoted):], " ")
	}
	if h.Name == "" || len(h.Argv) == 0 {
		return h, errors.New("the hello lacks a name or a command")
	}
	return h, nil
}

func (h *Hello) set(key, value string) {
	switch key {
	case "name":
		h.Name = strings.Clone(value) // it outlives the session, and the line holds secrets
	case "mode":
		h.Mode = strings.Clone(value)
	case "dir":
		h.Dir = strings.Clone(value)
	case "pid":
		h.PID, _ = strconv.Atoi(value) // only a statistic depends on it
	case "resumed":
		h.Resumed = value == "true"
	case "arg":
		h.Argv = append(h.Argv, strings.Clone(value))
	case "declared":
		h.Declared = append(h.Declared, strings.Clone(value))
	case "env":
		h.Env = append(h.Env, value)
	}
}
