// Command mcpnap keeps MCP servers asleep until they are called.
package main

import (
	"os"

	"mcpnap/app/cli"
)

// version is set by the linker.
var version = "dev"

func main() { os.Exit(cli.Main(version)) }
