package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpnap/app/caller"
	"mcpnap/app/clients"
	"mcpnap/app/control"
	"mcpnap/app/shell"
	"mcpnap/app/state"
	"mcpnap/proxy"
)

// call lists a server's tools, or makes the request in r.Args, as a client would.
func (a *app) call(ctx context.Context, r control.Request) (string, error) {
	l, g, err := a.launchFor(r)
	if err != nil {
		return "", err
	}
	session, err := caller.Open(ctx, a.engine, l, g)
	if err != nil {
		return "", err
	}
	defer session.Close()
	if len(r.Args) != 2 {
		return session.Tools(ctx)
	}
	result, err := session.Call(ctx, r.Args[0], r.Args[1])
	return result.Raw, err
}

// withSession runs an action that needs to know how a client starts the
// server. If no client has shown that yet, we stand in for one.
func (a *app) withSession(ctx context.Context, r control.Request, act func(id string) error) error {
	l, g, err := a.launchFor(r)
	if err != nil {
		return err
	}
	if _, _, err := a.engine.Latest(l.ID()); err != nil {
		session, err := caller.Open(ctx, a.engine, l, g)
		if err != nil {
			return err
		}
		session.Close()
	}
	return act(l.ID())
}

// launchFor works out how to start the server of a request, from the best source that knows it.
func (a *app) launchFor(r control.Request) (proxy.Launch, proxy.Greeting, error) {
	if len(r.Launch.Argv) > 0 {
		return r.Launch, r.Greeting, nil
	}
	record, err := choose(state.Named(a.engine.Records(), r.Server), r.Dir)
	if err != nil {
		return proxy.Launch{}, proxy.Greeting{}, err
	}
	if l, g, err := a.engine.Latest(record.ID); err == nil && !record.Defined {
		l.Resumed = true // we are no sign that a client lists it
		return l, g, nil
	}
	name, greeting := cmp.Or(record.Name, r.Server), cmp.Or(record.Greeting, clients.ClaudeCode.Greetings[0])
	for _, s := range a.config().Defined {
		if l := a.definedLaunch(s); l.ID() == record.ID {
			return l.WithPath(shell.Path()), greeting, nil
		}
	}
	asker := a.manager
	if asker.Dir = r.Dir; r.Env != nil {
		asker.Env = r.Env
	} else {
		asker.Env = asker.Env.With("PATH", shell.Path())
	}
	if entry, ok := asker.Entry(name, record.Command); ok {
		l, err := entry.Launch(asker.Env, cmp.Or(r.Dir, record.Dir))
		return l, entry.File.Client.Greetings[0], err
	}
	if record.ID == "" {
		return proxy.Launch{}, greeting, errUnknown(name)
	}
	l := proxy.Launch{Name: name, Argv: record.Command, Dir: record.Dir, Env: asker.Env, Mode: record.Asked, Declared: record.Declared}
	if l.ID() != record.ID || slices.ContainsFunc(l.Declared, func(name string) bool { return l.Env.Get(name) == "" }) {
		return l, greeting, fmt.Errorf("%s needs secrets or variables that only its client has, and %w", name, proxy.ErrNoSession)
	}
	return l, greeting, nil
}

// choose picks among namesakes the one of the asker's folder.
func choose(records []proxy.Record, dir string) (proxy.Record, error) {
	if here := slices.DeleteFunc(slices.Clone(records), func(r proxy.Record) bool { return r.Dir != dir }); len(here) == 1 {
		return here[0], nil
	}
	switch len(records) {
	case 0:
		return proxy.Record{}, nil
	case 1:
		return records[0], nil
	}
	text := "several servers have that name; give the id of one instead:"
	for _, r := range records {
		text += "\n  " + r.ID + "  " + strings.Join(r.Command, " ")
	}
	return proxy.Record{}, errors.New(text)
}
