package desktop

import (
	"errors"
	"os/exec"
	"strings"
)

// Check returns why there can be no tray or notification, or nil. Only an Aqua
// session may reach the window server; one over ssh is a Background session.
func Check() error {
	name, err := exec.Command("/bin/launchctl", "managername").Output()
	if err == nil && strings.TrimSpace(string(name)) != "Aqua" {
		return errors.New("this is not a graphical session")
	}
	return nil
}

// CheckPanel returns why a tray icon would not be seen right now, or nil.
func CheckPanel() error { return Check() }

// opener asks for the text editor, as .json may belong to no app or to Xcode.
func opener(path string) *exec.Cmd { return exec.Command("/usr/bin/open", "-t", path) }
