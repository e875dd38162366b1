// Package app is the running program: one engine, with the settings, the
// listeners, the notifications and the tray around it.
//
// There is one app per home, which a lock ensures. The menu and the commands
// see it the same way: they send a control.Request and read a control.Status.
package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"gopkg.in/natefinch/lumberjack.v2"

	"mcpnap/app/config"
	"mcpnap/app/control"
	"mcpnap/app/desktop"
	"mcpnap/app/manage"
	"mcpnap/app/notify"
	"mcpnap/app/shell"
	"mcpnap/app/tray"
	"mcpnap/proxy"
	"mcpnap/proxy/cache"
	"mcpnap/proxy/garbage"
	"mcpnap/proxy/home"
	"mcpnap/proxy/httpfront"
	"mcpnap/proxy/proctree"
	"mcpnap/proxy/socket"
	"mcpnap/proxy/spawn"
)

// Options say how to run.
type Options struct {
	Home    home.Dir
	Config  config.File
	Version string
	// Serve runs without a tray, and refuses to start with broken settings.
	Serve bool
	// Log also gets the app's log.
	Log io.Writer
	// Ready is told, in a sentence, once the app listens. It must not block.
	Ready func(string)
}

type app struct {
	Options
	manager  manage.Manager
	engine   *proxy.Engine
	tracker  *proctree.Tracker
	socket   *socket.Server
	front    *httpfront.Front
	notifier *notify.Notifier

	quit    context.CancelFunc
	started chan struct{} // closed once the fields above are set
	changed chan struct{} // something besides the engine has
	// showTray is closed, once trayWanted is set, to have Run show the tray.
	showTray   chan struct{}
	trayWanted atomic.Bool

	settings settings
	extras   extras
	overhead overhead
	records  records
}

// Run runs the app until ctx ends or the user quits. It must be called on the
// main goroutine, which macOS requires of a menu bar.
func Run(ctx context.Context, o Options) error {
	unlock, err := lock(ctx, o.Home)
	if err != nil {
		return err
	}
	defer unlock()
	log := &lumberjack.Logger{Filename: o.Home.AppLog(), MaxSize: 4, MaxBackups: 1}
	slog.SetDefault(slog.New(slog.NewTextHandler(io.MultiWriter(o.Log, log), nil)))
	garbage.Enable()
	runtime.GOMAXPROCS(1)  // a call is little work, and waking a second thread for it takes longer
	debug.SetGCPercent(25) // or a heap that holds 1 MB would grow to 4, and keep some of that for good

	ctx, quit := context.WithCancel(ctx)
	defer quit()
	a := &app{
		Options: o, quit: quit, started: make(chan struct{}), changed: make(chan struct{}, 1), showTray: make(chan struct{}),
		manager: manage.Manager{Home: o.Home, Config: o.Config, Env: os.Environ()}, notifier: notify.New(ctx, notify.Show),
	}
	if err := a.start(ctx); err != nil {
		return err
	}
	statuses, stopped := make(chan control.Status, 1), make(chan struct{})
	go func() {
		defer close(stopped)
		a.watch(ctx, statuses)
		a.stop()
	}()
	if o.Serve {
		o.Ready("mcpnap is running, with no tray.")
	} else {
		o.Ready("mcpnap is running" + a.show())
	}

	select {
	case <-a.showTray:
		go a.scanClients(ctx)
		tray.Run(statuses, func(r control.Request) { a.clicked(ctx, r) }, func() { quit(); <-stopped }, stopped)
	case <-ctx.Done():
	}
	<-stopped
	return nil
}

func (a *app) start(ctx context.Context) error {
	c, err := a.Config.Load()
	if err != nil && a.Serve {
		return err
	} else if err != nil {
		// A typo must not cost the user every server. The menu shows it.
		if c, err = config.Defaults(); err != nil {
			return err
		}
	}
	path, err := a.Home.Socket()
	if err != nil {
		return err
	}
	a.tracker = proctree.NewTracker(a.Home.Path("state", "trees"))
	a.engine = proxy.New(proxy.Options{
		Cache: cache.Store(a.Home.Path("cache")), Start: spawn.New(a.Home, a.tracker).Start,
		OnEvent: a.notifier.Event, Known: a.records.load(a.Home),
	}, c.Engine)
	a.front = httpfront.New(a.engine, a.Home.Path("state", "http"), shell.Path)
	a.settings.current = c
	if err := a.Config.Watch(ctx, a.reload); err != nil {
		slog.Warn("edits of the settings will need a restart", "cause", err)
	}
	a.reload()
	if a.socket, err = socket.Listen(path, a.engine, func(request string, conn io.ReadWriter) { a.command(ctx, request, conn) }); err != nil {
		a.front.Close()
		return fmt.Errorf("cannot listen: %w", err)
	}
	close(a.started)
	slog.Info("started", "version", a.Version, "pid", os.Getpid())
	return nil
}

// stop closes the ways in first, so that nothing wakes a server again.
func (a *app) stop() {
	a.socket.Close()
	a.closeFront()
	a.engine.Close()
	a.tracker.AwaitRecovery()
	a.records.save(a.Home, a.engine)
	slog.Info("stopped")
}

// show asks for the tray, and returns the end of a sentence that says how that went.
func (a *app) show() string {
	err := tray.Check()
	if !a.config().Tray {
		err = errors.New("the settings turn it off")
	}
	switch {
	case err != nil && a.trayWanted.Load():
		return ", but its tray is on a desktop that has gone. To get it back: mcpnap quit; mcpnap"
	case err != nil:
		return fmt.Sprintf(" without a tray, as %v. To see its servers: mcpnap status --watch", err)
	case !a.trayWanted.Swap(true):
		close(a.showTray)
		a.touch()
	}
	if err := desktop.CheckPanel(); err != nil {
		return fmt.Sprintf(", but %v. The icon appears when one does; see: mcpnap doctor", err)
	}
	return " in the tray."
}

// touch has the menu drawn again.
func (a *app) touch() {
	select {
	case a.changed <- struct{}{}:
	default:
	}
}
