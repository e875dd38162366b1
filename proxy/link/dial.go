package link

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"mcpnap/proxy/home"
)

// startPatience covers a previous app that is still stopping stubborn servers.
const startPatience = 20 * time.Second

// A Conn is a connection to the app.
type Conn interface {
	io.ReadWriteCloser
	SetReadDeadline(time.Time) error
}

// Dial connects to the app of dir if one runs.
func Dial(dir home.Dir) (Conn, error) {
	path, err := dir.Socket()
	if err != nil {
		return nil, err
	}
	return dial(path)
}

// DialOrStart connects to the app, starting it if none runs. Of any number of
// racing callers, only the holder of a lock starts one.
func DialOrStart(dir home.Dir) (Conn, error) {
	lock := flock.New(dir.Path("start.lock"))
	defer lock.Close()
	for deadline := time.Now().Add(startPatience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		conn, err := Dial(dir)
		switch {
		case err == nil:
			return conn, nil
		case lock.Locked():
			if err := start(dir); err != nil {
				return nil, err
			}
			return Dial(dir)
		}
		if _, err := lock.TryLock(); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("another process has been starting the app for " + startPatience.String())
}

// start runs "mcpnap --detach", which exits once the app listens. So the app
// is nobody's child, and out of reach of a client that signals its descendants.
func start(dir home.Dir) error {
	program, err := Sibling("mcpnap")
	if err != nil {
		return err
	}
	cmd := exec.Command(program, "--detach")
	cmd.Env = append(slices.DeleteFunc(os.Environ(), isPrivate), "MCPNAP_HOME="+string(dir))
	cmd.WaitDelay = time.Second
	Detach(cmd)
	if output, err := cmd.CombinedOutput(); err != nil {
		return errors.New(strings.TrimSpace(err.Error() + ": " + string(output)))
	}
	return nil
}

// self is looked up early: once an upgrade has replaced the file, Linux has no path for it.
var self, errSelf = executable()

// executable follows the link by which macOS reports a program in a bundle.
func executable() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// Sibling returns the path of the program of that name beside this one.
func Sibling(name string) (string, error) {
	if errSelf != nil {
		return "", errSelf
	}
	return exec.LookPath(filepath.Join(filepath.Dir(self), name))
}

// forApp are the variables by which a desktop program finds its way. The rest
// of a client's environment may be secret.
const forApp = " HOME USER LOGNAME SHELL PATH LANG LC_ALL TZ TMPDIR" +
	" DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS CLAUDE_CONFIG_DIR CODEX_HOME" +
	" XDG_RUNTIME_DIR XDG_CONFIG_HOME XDG_DATA_HOME XDG_DATA_DIRS XDG_CURRENT_DESKTOP XDG_SESSION_TYPE" +
	" SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT USERPROFILE USERNAME APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES TEMP TMP "

func isPrivate(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	name = strings.ToUpper(name)
	isSetting := strings.HasPrefix(name, "MCPNAP_") && name != "MCPNAP_TREE" // that would make the app part of a server
	return !isSetting && !strings.Contains(forApp, " "+name+" ")
}
