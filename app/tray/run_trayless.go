//go:build darwin && !cgo

package tray

import (
	"errors"

	"mcpnap/app/control"
)

// Check returns why Run must not be called.
func Check() error {
	return errors.New("this build has no menu bar icon, as it was made without cgo")
}

// Run is never called in this build.
func Run(<-chan control.Status, func(control.Request), func(), <-chan struct{}) {}
