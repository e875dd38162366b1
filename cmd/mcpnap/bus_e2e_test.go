//go:build e2e && linux

package main

import (
	"bufio"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/godbus/dbus/v5"
)

// A desk is a world with a session bus, through which the test reads and clicks the real menu.
type desk struct {
	*world
	conn *dbus.Conn

	mu            sync.Mutex
	notifications []string
}

// withBus gives the world a bare bus, with no panel and no notification daemon.
func (w *world) withBus() *desk {
	config := w.write("bus.conf", `<busconfig><type>session</type><listen>unix:path=`+w.path("bus")+`</listen>
<policy context="default"><allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/></policy></busconfig>`)
	return w.joinBus(w.firstLineOf("dbus-daemon", "--nofork", "--print-address", "--config-file="+config))
}

// withPanel gives the world a display with a real panel and notification daemon.
func (w *world) withPanel() *desk {
	desktop, err := filepath.Abs("testdata/desktop")
	must(w, err)
	display, address, _ := strings.Cut(w.firstLineOf(desktop, "sh", "-c", `echo "$DISPLAY $DBUS_SESSION_BUS_ADDRESS"; exec sleep 3600`), " ")
	w.env = w.env.With("DISPLAY", display)
	return w.joinBus(address)
}

// firstLineOf runs a program until the test ends.
func (w *world) firstLineOf(argv ...string) string {
	cmd := w.in(".").command(argv...)
	stdout, err := cmd.StdoutPipe()
	must(w, err)
	must(w, cmd.Start())
	w.Cleanup(func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() })
	line, err := bufio.NewReader(stdout).ReadString('\n')
	must(w, err)
	return strings.TrimSpace(line)
}

func (w *world) joinBus(address string) *desk {
	conn, err := dbus.Connect(address)
	must(w, err)
	w.Cleanup(func() {
		_, _ = w.try("quit")
		_ = conn.Close()
	})
	w.env = w.env.With("DBUS_SESSION_BUS_ADDRESS", address)
	return &desk{world: w, conn: conn}
}

func (d *desk) provide(name, path, method string, handler any) {
	must(d, d.conn.ExportMethodTable(map[string]any{method: handler}, dbus.ObjectPath(path), name))
	_, err := d.conn.RequestName(name, 0)
	must(d, err)
}

// receiveNotifications is a daemon. A frozen one takes them and never answers.
func (d *desk) receiveNotifications(frozen bool) {
	d.provide("org.freedesktop.Notifications", "/org/freedesktop/Notifications", "Notify",
		func(_ string, _ uint32, _, _, body string, _ []string, _ map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
			d.mu.Lock()
			d.notifications = append(d.notifications, body)
			d.mu.Unlock()
			if frozen {
				<-d.conn.Context().Done()
			}
			return 1, nil
		})
}

func (d *desk) notified() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.notifications)
}

func (d *desk) awaitNotification(text string) {
	d.Helper()
	d.await("the notification "+text, func() bool { return strings.Contains(strings.Join(d.notified(), "\n"), text) })
}

type menuItem struct {
	id               int32
	label            string // as a panel shows it
	enabled, checked bool
	children         []menuItem
}

func (d *desk) menuObject() dbus.BusObject {
	return d.conn.Object(fmt.Sprintf("org.kde.StatusNotifierItem-%d-1", d.status().PID), "/StatusNotifierItem/menu")
}

type layout struct {
	ID         int32
	Properties map[string]dbus.Variant
	Children   []dbus.Variant
}

// menu returns what is visible, which is nothing until the tray is up.
func (d *desk) menu() menuItem {
	var revision uint32
	var root layout
	_ = d.menuObject().Call("com.canonical.dbusmenu.GetLayout", 0, 0, -1, []string{}).Store(&revision, &root)
	return d.visible(root)
}

func (d *desk) visible(l layout) menuItem {
	label, _ := l.Properties["label"].Value().(string)
	it := menuItem{
		id: l.ID, label: strings.NewReplacer("__", "_", "_", "").Replace(label),
		enabled: l.Properties["enabled"].Value() == true, checked: l.Properties["toggle-state"].Value() == int32(1),
	}
	for _, variant := range l.Children {
		var child layout
		if must(d, variant.Store(&child)); child.Properties["visible"].Value() != false {
			it.children = append(it.children, d.visible(child))
		}
	}
	return it
}

// find descends by parts of labels.
func (it menuItem) find(path ...string) (menuItem, bool) {
	if len(path) == 0 {
		return it, true
	}
	for _, child := range it.children {
		if found, ok := child.find(path[1:]...); ok && strings.Contains(child.label, path[0]) {
			return found, true
		}
	}
	return menuItem{}, false
}

// see waits for an item.
func (d *desk) see(path ...string) (it menuItem) {
	d.Helper()
	d.await(fmt.Sprintf("the item %q", path), func() (ok bool) {
		it, ok = d.menu().find(path...)
		return ok
	})
	return it
}

func (d *desk) click(path ...string) {
	d.Helper()
	d.await(fmt.Sprintf("%q to be enabled", path), func() bool { return d.see(path...).enabled })
	must(d, d.menuObject().Call("com.canonical.dbusmenu.Event", 0, d.see(path...).id, "clicked", dbus.MakeVariant(""), uint32(0)).Err)
}

// toggle clicks a checkbox and waits for it to show the new value.
func (d *desk) toggle(to bool, path ...string) {
	d.Helper()
	d.await(fmt.Sprintf("%q to be %v", path, !to), func() bool { return d.see(path...).checked != to })
	d.click(path...)
	d.await(fmt.Sprintf("%q to be %v", path, to), func() bool { return d.see(path...).checked == to })
}
