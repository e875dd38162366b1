#!/bin/sh
# usage: stage.sh BIN PREFIX COMMAND
# Puts the programs of BIN, the icons, and a desktop entry that runs COMMAND under PREFIX.
set -eu
here=$(dirname "$0")

# put renames into place, so that a running program is never overwritten or missing.
put() {
	mkdir -p "$(dirname "$3")"
	install -m "$1" "$2" "$3.new"
	mv -f "$3.new" "$3"
}

put 755 "$1/mcpnap" "$2/bin/mcpnap"
put 755 "$1/mcpnap-bridge" "$2/bin/mcpnap-bridge"
put 644 "$here/../../assets/app/mcpnap.png" "$2/share/icons/hicolor/256x256/apps/mcpnap.png"

entry=$2/share/applications/mcpnap.desktop
put 644 "$here/mcpnap.desktop" "$entry"
# Exec is unescaped twice, as a string and then as a command.
printf 'Exec="%s"\n' "$(printf %s "$3" | sed 's/[\\"`$]/\\&/g; s/\\/\\\\/g; s/%/%%/g')" >>"$entry"
