#!/bin/sh
# A package must not edit home folders, so it can only remind. For a removal,
# as opposed to an upgrade, dpkg passes "remove" and rpm passes 0.
case $1 in
remove | 0)
	echo 'Your MCP clients and your login may still point at mcpnap. If you have not yet done so,'
	echo 'install it again and run, as yourself: mcpnap restore; mcpnap autostart off; mcpnap quit'
	;;
esac
