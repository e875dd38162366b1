//go:build cgo || !darwin

package tray

import (
	"log/slog"
	"os"
	"reflect"
	"runtime"
	"time"

	"fyne.io/systray"

	"mcpnap/app/control"
	"mcpnap/app/desktop"
)

const quitPatience = 3 * time.Second

// Check returns why Run must not be called, or nil.
func Check() error { return desktop.Check() }

// Run shows each status, and calls act on a goroutine of its own for each click.
// It must be called once, on the main goroutine, and returns when done is
// closed. If the system ends the program first, it calls stop and waits for it.
func Run(statuses <-chan control.Status, act func(control.Request), stop func(), done <-chan struct{}) {
	defer survive()
	if runtime.GOOS == "linux" {
		systray.SetTitle("mcpnap") // it becomes the id by which panels remember the icon
	}
	go func() {
		<-done
		time.Sleep(quitPatience)
		os.Exit(0) // on Windows, a systray that could not add its icon never returns
	}()
	first := <-statuses
	systray.Run(func() {
		go func() {
			<-done
			systray.Quit()
		}()
		defer survive()
		var m menu
		m.draw(modelOf(first))
		go m.serve(statuses, act)
	}, stop)
}

// survive lets the servers run on without a tray: systray panics when its bus is gone.
func survive() {
	if cause := recover(); cause != nil {
		slog.Error("the tray has stopped", "cause", cause)
	}
}

// serve waits on every item at once. A goroutine for each would cost more
// memory than the rest of the menu.
func (m *menu) serve(statuses <-chan control.Status, act func(control.Request)) {
	defer survive()
	for {
		nodes := clickable(nil, m.nodes)
		cases := make([]reflect.SelectCase, 0, len(nodes)+1)
		for _, n := range nodes {
			cases = append(cases, reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(n.entry.ClickedCh)})
		}
		chosen, value, _ := reflect.Select(append(cases, reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(statuses)}))
		if chosen < len(nodes) {
			go act(*nodes[chosen].click)
		} else if status, ok := reflect.TypeAssert[control.Status](value); ok {
			m.draw(modelOf(status))
		}
	}
}
