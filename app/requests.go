package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"mcpnap/app/control"
	"mcpnap/app/desktop"
	"mcpnap/app/state"
	"mcpnap/proxy"
)

// command answers one request of the command line, unless that hangs up first.
func (a *app) command(ctx context.Context, line string, conn io.ReadWriter) {
	<-a.started
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	hungUp := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		cancel()
		close(hungUp)
	}()
	var r control.Request
	var response control.Response
	err := json.Unmarshal([]byte(line), &r)
	if err == nil && r.Action != control.Quit {
		response, err = a.do(ctx, r)
	}
	if err != nil {
		response.Error = err.Error()
	}
	_ = json.NewEncoder(conn).Encode(response) // an asker that has left needs no answer
	if r.Action == control.Quit {
		a.quit()
		<-hungUp // our exit closes the connection, and so tells the asker
	}
}

// clicked carries out a click, and shows in the menu how it went.
func (a *app) clicked(ctx context.Context, r control.Request) {
	response, err := a.do(ctx, r)
	if err != nil && !errors.Is(err, errNoCopy) { // a copy may end just before its Kill is clicked
		slog.Warn("a click failed", "action", r.Action, "cause", err)
		a.extras.setOutcome("⚠ " + err.Error())
		a.notifier.Say("That did not work; the top of the menu shows why")
	} else if response.Result != "" {
		a.extras.setOutcome(response.Result)
	}
	a.touch()
}

func (a *app) do(ctx context.Context, r control.Request) (response control.Response, err error) {
	switch r.Action {
	case control.GetStatus:
		a.tracker.Refresh()
		response.Status, response.Goroutines = a.status(commandOverheadLife), runtime.NumGoroutine()
	case control.Show:
		if !a.trayWanted.Load() {
			desktop.Join(r.Env)
		}
		response.Result = "mcpnap is already running" + a.show()
	case control.Quit:
		a.quit()
	case control.Reload:
		a.reload()
		a.rescan()
	case control.Save:
		a.records.save(a.Home, a.engine)
	case control.Forget, control.Recall:
		a.setRemoved(r.Args, r.Action == control.Forget)
	case control.Kill:
		err = a.kill(r)
	case control.KillIdle:
		_, err = a.killEach(r.Server, a.engine.KillIdle)
	case control.Start:
		err = a.withSession(ctx, r, a.engine.Start)
	case control.Refresh:
		err = a.withSession(ctx, r, a.engine.Refresh)
	case control.Warm, control.Call:
		response.Result, err = a.call(ctx, r)
	case control.Set:
		err = a.set(r)
	case control.OpenLog:
		err = a.withRecord(r, func(record proxy.Record) error { return desktop.Open(a.Home.Log(record.Name)) })
	case control.OpenSettings:
		err = errors.Join(a.Config.Create(), desktop.Open(string(a.Config)))
	case control.AutostartOn, control.AutostartOff:
		err = SetAutostart(a.Home, r.Action == control.AutostartOn)
		a.extras.readAutostart()
	case control.Import:
		response.Result, err = a.importPlanned(ctx)
	case control.Remove:
		response.Result, err = a.remove(r)
	case control.Undo:
		response.Result, err = a.undo()
	default:
		err = fmt.Errorf("the running app is version %s and does not know %q; restart it with: mcpnap quit", a.Version, r.Action)
	}
	return response, err
}

func errUnknown(name string) error {
	return fmt.Errorf("no server is named %q; see: mcpnap status", name)
}

// killEach kills at once in the servers of a name, or in all if it is empty, and counts the copies that ended.
func (a *app) killEach(name string, kill func(id string) (int, error)) (int64, error) {
	records := a.engine.Records()
	if name != "" {
		if records = state.Named(records, name); len(records) == 0 {
			return 0, errUnknown(name)
		}
	}
	var group errgroup.Group
	var total atomic.Int64
	for _, record := range records {
		group.Go(func() error {
			n, err := kill(record.ID)
			total.Add(int64(n))
			return err
		})
	}
	err := group.Wait()
	return total.Load(), err
}

var errNoCopy = errors.New("no copy of it has the pid")

func (a *app) kill(r control.Request) error {
	killed, err := a.killEach(r.Server, func(id string) (int, error) { return a.engine.Kill(id, r.PID) })
	if err == nil && killed == 0 && r.PID != 0 {
		return fmt.Errorf("%w %d; see: mcpnap status --json", errNoCopy, r.PID)
	}
	return err
}

func (a *app) withRecord(r control.Request, act func(proxy.Record) error) error {
	records := state.Named(a.engine.Records(), r.Server)
	if len(records) == 0 {
		return errUnknown(r.Server)
	}
	return act(records[0])
}

// set returns once the settings apply. They go by name, and may come before the server does.
func (a *app) set(r control.Request) error {
	if records := state.Named(a.engine.Records(), r.Server); len(records) > 0 {
		r.Server = records[0].Name
	}
	defer a.reload()
	return a.Config.Set(r.Server, r.Args)
}

func (a *app) setRemoved(ids []string, removed bool) {
	for _, id := range ids {
		_ = a.engine.SetRemoved(id, removed) // one that is long forgotten comes back with its next session
	}
	a.records.save(a.Home, a.engine)
	a.reload()
	a.rescan()
}
