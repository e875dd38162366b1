#!/bin/sh
# A package must not edit home folders, so it can only remind. For a removal,
# as opposed to an upgrade, dpkg passes "remove" and rpm passes 0.
case $1 in
remove | 0)
	echo 'If you ran "mcpnap import" and not yet "mcpnap restore", your MCP clients still'
	echo 'point at mcpnap. Install it again, run "mcpnap restore" as yourself, and then remove it.'
	;;
esac
