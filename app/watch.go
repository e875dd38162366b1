package app

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"sync"
	"time"

	"mcpnap/app/control"
	"mcpnap/app/state"
	"mcpnap/proxy"
	"mcpnap/proxy/garbage"
	"mcpnap/proxy/home"
)

const (
	// breath is the least time between two looks, however busy the engine is.
	breath = 200 * time.Millisecond
	// tick moves the menu's clocks while something runs.
	tick        = time.Second
	choresEvery = 15 * time.Second
)

// watch follows the engine until ctx ends. It keeps the latest status in
// statuses, without waiting for the tray to take it.
func (a *app) watch(ctx context.Context, statuses chan control.Status) {
	chores := time.NewTicker(choresEvery)
	defer chores.Stop()
	var pressure pressure
	for {
		a.records.save(a.Home, a.engine)
		var next <-chan time.Time
		if a.trayWanted.Load() {
			status := a.status(menuOverheadLife)
			select {
			case <-statuses:
			default:
			}
			if statuses <- status; len(status.Running()) > 0 {
				next = time.After(tick)
			}
		}
		rested := time.After(breath)
		select {
		case <-a.engine.Changed():
		case <-a.changed:
		case <-next:
		case <-chores.C:
			garbage.AddAll()
			a.retryListening()
			if text := pressure.relieve(a.config(), footprint(a.engine.Snapshot()), systemMemory(), a.engine.Reclaim); text != "" {
				a.notifier.Say(text)
			}
		case <-ctx.Done():
			return
		}
		<-rested
	}
}

// records keeps the engine's records on disk.
type records struct {
	mu       sync.Mutex
	saved    []proxy.Record
	readOnly bool
}

func (r *records) load(dir home.Dir) []proxy.Record {
	known, err := state.Servers(dir)
	if err != nil {
		slog.Warn("servers are listed only once a client connects", "cause", err)
	}
	r.saved, r.readOnly = known, errors.Is(err, state.ErrNewer)
	return known
}

func (r *records) save(dir home.Dir, engine *proxy.Engine) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now := engine.Records(); !r.readOnly && !reflect.DeepEqual(now, r.saved) {
		r.saved = now
		if err := state.SaveServers(dir, now); err != nil {
			slog.Warn("cannot save the list of servers", "cause", err)
		}
	}
}
