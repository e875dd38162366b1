// Package catalog holds what is known of popular servers: whether sessions may
// share one, whether stopping it loses anything, and what could replace it.
//
// The facts are data, in servers.json. Those that depend on how a server is
// started are refined by a named rule, in rules.go. A command that is not
// recognised for certain is unknown, since wrongly sharing a server is silent.
package catalog

import (
	_ "embed"
	"encoding/json"
	"slices"
	"sync"

	"mcpnap/proxy/environ"
)

// Facts describes a server as one command starts it. The zero value is an
// unknown server.
type Facts struct {
	Names  []string `json:"names"`  // packages, binaries and images; the first is the usual one
	Mode   string   `json:"mode"`   // "shared", "project" or "isolated"
	Reason string   `json:"reason"` // why that mode
	Note   string   `json:"note"`   // what the user should know before it is managed

	// HoldsState marks a server that an idle stop would cost something.
	HoldsState bool `json:"holds_state"`
	// MayShare marks an isolated server that many users can share after all.
	MayShare bool `json:"-"`
	// Reads has patterns for the only variables that affect it. Nil means all do.
	Reads []string `json:"reads"`
	// Spare has patterns for processes that it starts and does not own.
	Spare  []string `json:"spare"`
	Option *Option  `json:"option"`

	Outdated string `json:"outdated"` // why it should go regardless
	CLI      string `json:"cli"`      // a program that does the same job
	Hint     string `json:"hint"`     // any other alternative
}

// An Option is a set of arguments to offer, and never to add unasked.
type Option struct {
	Label  string   `json:"label"`
	Args   []string `json:"args"`
	Effect string   `json:"effect"`
}

// Known reports whether the server is in the catalog.
func (f Facts) Known() bool { return len(f.Names) > 0 }

type entry struct {
	Facts
	Rule       string `json:"rule"`
	Credential string `json:"credential"` // the variable that the rule looks for
}

type data struct {
	AllRead []string `json:"all_read"` // by every runtime and launcher
	Servers []entry  `json:"servers"`
}

//go:embed servers.json
var source []byte

var load = sync.OnceValue(func() (d data) {
	if err := json.Unmarshal(source, &d); err != nil {
		panic("catalog: " + err.Error())
	}
	return d
})

// Lookup returns the facts about the server that argv starts under env.
func Lookup(argv []string, env environ.Env) Facts {
	run := identify(argv)
	for _, e := range load().Servers {
		if !slices.ContainsFunc(run.names, func(name string) bool { return slices.Contains(e.Names, name) }) {
			continue
		}
		if e.Reads != nil {
			e.Reads = slices.Concat(e.Reads, load().AllRead, run.forwarded)
		}
		if e.Option != nil && slices.Contains(run.args, e.Option.Args[0]) {
			e.Option = nil // the command already decides this
		}
		if rule := rules[e.Rule]; rule != nil {
			rule(&e, run.args, env)
		}
		return e.Facts
	}
	return Facts{}
}
