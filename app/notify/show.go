package notify

import (
	"runtime"
	"strings"
	"unicode"

	"github.com/gen2brain/beeep"

	"mcpnap/app/desktop"
	"mcpnap/assets"
)

// Show puts text on the desktop. It may block for good.
func Show(text string) error {
	if err := desktop.Check(); err != nil {
		return err
	}
	beeep.AppName = "mcpnap"
	return beeep.Notify("mcpnap", escape(text, runtime.GOOS), assets.Asleep.PNG())
}

// escape keeps a server's name from being read as anything but text.
func escape(text, system string) string {
	switch system {
	case "darwin":
		return text
	case "windows":
		// beeep puts it unescaped into XML, and that into a PowerShell string.
		return strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,:;-_/%", r) {
				return r
			}
			return '_'
		}, text)
	}
	// The body is markup. beeep may also make it an argument of notify-send or kdialog.
	text = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
	if strings.HasPrefix(text, "-") {
		return " " + text
	}
	return text
}
