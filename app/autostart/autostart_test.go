package autostart

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
)

var awkward = []string{`/My Apps/R&D "<1>"/mcpnap`, "--home", `/it's/100%/$HOME\x`}

func TestLaunchAgentKeepsArguments(t *testing.T) {
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
	}
	if err := xml.Unmarshal([]byte(launchAgent(awkward)), &plist); err != nil || !slices.Equal(plist.Arguments, awkward) {
		t.Errorf("got %q, %v", plist.Arguments, err)
	}
}

func TestDesktopEntryQuotesArguments(t *testing.T) {
	const want = `Exec="/My Apps/R&D \\"<1>\\"/mcpnap" "--home" "/it's/100%%/\\$HOME\\\\x"` + "\n"
	if got := desktopEntry(awkward); !strings.HasSuffix(got, want) {
		t.Errorf("got %s", got)
	}
}
