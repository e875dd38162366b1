#!/bin/sh
# usage: uninstall.sh PREFIX
# Gives the servers back to their clients, and then undoes install.sh.
set -eu
mcpnap=$1/bin/mcpnap
if [ ! -x "$mcpnap" ]; then
	echo "mcpnap is not installed in $1/bin; name the place with PREFIX=" >&2
	exit 1
fi
if ! "$mcpnap" restore; then
	echo "Nothing was uninstalled, as a client may still need the bridge." >&2
	exit 1
fi
"$mcpnap" autostart off >/dev/null
"$mcpnap" quit >/dev/null

[ "$(uname)" != Darwin ] || rm -rf "$HOME/Applications/mcpnap.app"
cd "$1"
rm -f bin/mcpnap bin/mcpnap-bridge share/applications/mcpnap.desktop share/icons/hicolor/256x256/apps/mcpnap.png \
	share/bash-completion/completions/mcpnap share/zsh/site-functions/_mcpnap share/fish/vendor_completions.d/mcpnap.fish
echo "If you registered an address from \"mcpnap url\" with a client, remove it there."
echo "Uninstalled. Restart your clients' sessions. Settings and backups stay in ${MCPNAP_HOME:-~/.mcpnap}."
