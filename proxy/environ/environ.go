// Package environ reasons about the environment and command line of a server:
// which variables mean nothing to it, which text is secret, and which program
// a command names under a PATH that is not ours.
package environ

import (
	"path"
	"runtime"
	"slices"
	"strings"
)

// An Env is a list of NAME=value entries, as os.Environ returns.
// Its methods never change it in place.
type Env []string

func sameName(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}

// All iterates over names and values.
func (e Env) All(yield func(name, value string) bool) {
	for _, entry := range e {
		if name, value, _ := strings.Cut(entry, "="); !yield(name, value) {
			return
		}
	}
}

// Get returns the value of a variable, or "".
func (e Env) Get(name string) (value string) {
	for n, v := range e.All {
		if sameName(n, name) {
			value = v // the last one counts, as in os/exec
		}
	}
	return value
}

// Keep returns the variables that keep accepts.
func (e Env) Keep(keep func(name string) bool) Env {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !keep(name)
	})
}

// With returns e with one variable set.
func (e Env) With(name, value string) Env {
	return append(e.Keep(func(n string) bool { return !sameName(n, name) }), name+"="+value)
}

// Differences returns the sorted names of the variables that a and b disagree on.
func Differences(a, b Env) []string {
	var names []string
	for _, entry := range slices.Concat(a, b) {
		if !slices.Contains(a, entry) || !slices.Contains(b, entry) {
			name, _, _ := strings.Cut(entry, "=")
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Match reports whether name fits one of the patterns, which are those of path.Match.
func Match(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if !strings.ContainsAny(pattern, "*?[") {
			return sameName(pattern, name)
		}
		ok, _ := path.Match(pattern, name) // a bad pattern fits nothing
		return ok
	})
}
