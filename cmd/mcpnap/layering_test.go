package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// dependencies returns all that the packages link, on one system.
func dependencies(t *testing.T, system string, packages ...string) []string {
	cmd := exec.Command("go", append([]string{"list", "-deps"}, packages...)...)
	cmd.Env = append(os.Environ(), "GOOS="+system, "CGO_ENABLED=1")
	output, err := cmd.Output()
	must(t, err)
	return strings.Fields(string(output))
}

func TestImportsPointOneWay(t *testing.T) {
	t.Parallel()
	for packages, forbidden := range map[string]string{
		"mcpnap/proxy/...":  "mcpnap/app mcpnap/assets fyne.io github.com/spf13",
		"mcpnap/proxy":      "net/http mcpnap/proxy/socket mcpnap/proxy/bridge mcpnap/proxy/spawn",
		"mcpnap/app/tray":   "mcpnap/app/config mcpnap/app/manage mcpnap/app/cli",
		"mcpnap/cmd/mcpnap": "mcpnap/proxy/proxytest github.com/modelcontextprotocol",
	} {
		for _, dependency := range dependencies(t, "linux", packages) {
			for prefix := range strings.FieldsSeq(forbidden) {
				if strings.HasPrefix(dependency, prefix) {
					t.Errorf("%s must not import %s", packages, dependency)
				}
			}
		}
	}
}

// There is a bridge per session, and each pays for what its packages set up.
func TestTheBridgeLinksLittle(t *testing.T) {
	t.Parallel()
	for _, system := range []string{"linux", "darwin", "windows"} {
		for _, dependency := range dependencies(t, system, "mcpnap/cmd/mcpnap-bridge") {
			host, _, _ := strings.Cut(dependency, "/")
			foreign := strings.Contains(host, ".") && dependency != "github.com/gofrs/flock" && !strings.HasPrefix(dependency, "golang.org/x/sys/")
			if foreign || dependency == "net/http" || dependency == "runtime/cgo" || dependency == "mcpnap/proxy" || strings.HasPrefix(dependency, "mcpnap/app") {
				t.Errorf("on %s the bridge links %s", system, dependency)
			}
		}
	}
}
