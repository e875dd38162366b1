// Command mcpnap-bridge connects one MCP client session to mcpnap.
package main

import (
	"os"
	"runtime"

	"mcpnap/proxy/bridge"
	"mcpnap/proxy/garbage"
)

func main() {
	runtime.GOMAXPROCS(1) // each further processor would get threads and heap pages of its own
	garbage.Enable()
	os.Exit(bridge.Main(os.Args[1:]))
}
