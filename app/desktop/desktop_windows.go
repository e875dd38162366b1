package desktop

import (
	"errors"
	"os/exec"

	"golang.org/x/sys/windows"
)

// Check returns why there can be no tray or notification, or nil. Session 0
// holds the services, sshd among them, and has no desktop.
func Check() error {
	var session uint32
	if windows.ProcessIdToSessionId(windows.GetCurrentProcessId(), &session) == nil && session == 0 {
		return errors.New("this is not a graphical session")
	}
	return nil
}

// CheckPanel returns why a tray icon would not be seen right now, or nil.
func CheckPanel() error { return Check() }

// opener uses Notepad, as .json belongs to no app on a fresh Windows.
func opener(path string) *exec.Cmd { return exec.Command("notepad.exe", path) }
