// Command mcpnap-bridge connects one MCP client session to mcpnap.
package main

import (
	"os"

	"mcpnap/proxy/bridge"
	"mcpnap/proxy/garbage"
)

func main() {
	bridge.UseOneProcessor()
	garbage.Enable()
	os.Exit(bridge.Main(os.Args[1:]))
}
