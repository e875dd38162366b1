package desktop

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/godbus/dbus/v5"
)

// busPatience tells a frozen bus from one that is slow, as at login or while the machine swaps.
const busPatience = 15 * time.Second

// Check returns why there can be no tray or notification, or nil.
func Check() error {
	_, err := isOnBus("org.freedesktop.DBus")
	return err
}

// CheckPanel returns why a tray icon would not be seen right now, or nil.
func CheckPanel() error {
	found, err := isOnBus("org.kde.StatusNotifierWatcher")
	if err == nil && !found {
		return errors.New("no panel shows tray icons")
	}
	return err
}

// isOnBus has a connection of its own, as the shared one would launch a bus
// where there is none.
func isOnBus(name string) (found bool, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), busPatience)
	defer cancel() // which closes the connection
	conn, err := dbus.SessionBusPrivateNoAutoStartup(dbus.WithContext(ctx))
	if err != nil {
		return false, errors.New("there is no session bus")
	}
	if err = conn.Auth(nil); err == nil {
		err = errors.Join(conn.Hello(), conn.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.NameHasOwner", 0, name).Store(&found))
	}
	if err != nil {
		return false, fmt.Errorf("the session bus does not answer: %w", err)
	}
	return found, nil
}

func opener(path string) *exec.Cmd { return exec.Command("xdg-open", path) }
