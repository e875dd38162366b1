// Package autostart makes the app a login item: a LaunchAgent on macOS, an XDG
// autostart entry on Linux, and a value of the Run key on Windows.
//
// The item itself is the only record of the choice, so the menu agrees with
// whatever the user does in the system's own settings files.
package autostart

import (
	"encoding/xml"
	"strings"
)

// label is the name of the LaunchAgent, and the identifier of the app bundle.
const label = "app.mcpnap"

// launchAgent returns a property list as launchd.plist(5) describes it.
// It has no KeepAlive, so that Quit stays quit.
func launchAgent(argv []string) string {
	var words strings.Builder
	for _, word := range argv {
		words.WriteString("\t\t<string>")
		_ = xml.EscapeText(&words, []byte(word)) // a Builder does not fail
		words.WriteString("</string>\n")
	}
	return xml.Header + `<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>Label</key><string>` + label + `</string>
	<key>AssociatedBundleIdentifiers</key><string>` + label + `</string>
	<key>ProgramArguments</key>
	<array>
` + words.String() + `	</array>
	<key>RunAtLoad</key><true/>
	<key>LimitLoadToSessionType</key><string>Aqua</string>
	<!-- Otherwise launchd throttles the app, and with it every server. -->
	<key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`
}

// desktopEntry follows the Desktop Entry Specification. Exec is unescaped
// twice, as a string and then as a command, so each backslash is doubled again.
func desktopEntry(argv []string) string {
	escape := strings.NewReplacer(`\`, `\\\\`, `"`, `\\"`, "`", "\\\\`", "$", `\\$`, "%", "%%", "\n", `\n`, "\r", `\r`, "\t", `\t`)
	var words []string
	for _, word := range argv {
		words = append(words, `"`+escape.Replace(word)+`"`)
	}
	return `[Desktop Entry]
Type=Application
Name=mcpnap
Comment=Keeps MCP servers asleep until they are called
Icon=mcpnap
Exec=` + strings.Join(words, " ") + "\n"
}
