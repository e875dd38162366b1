#!/bin/sh
# usage: VERSION=... install.sh BIN PREFIX
# Installs the programs of BIN under PREFIX. On a Mac they go into
# ~/Applications/mcpnap.app, and PREFIX gets links. Running sessions carry on.
set -eu
here=$(dirname "$0")
mkdir -p "$2/bin"
bin=$1 prefix=$(cd "$2" && pwd)

if [ "$(uname)" = Darwin ]; then
	app=$HOME/Applications/mcpnap.app
	mkdir -p "$HOME/Applications"
	work=$(mktemp -d "$HOME/Applications/.mcpnap.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	"$here/macos/bundle.sh" "$bin" "$work/mcpnap.app"
	# macOS kills a program whose signed file is overwritten, so the old one is moved away.
	[ ! -e "$app" ] || mv "$app" "$work/old"
	mv "$work/mcpnap.app" "$app"
	ln -sf "$app/Contents/MacOS/mcpnap" "$app/Contents/MacOS/mcpnap-bridge" "$prefix/bin"
else
	"$here/linux/stage.sh" "$bin" "$prefix" "$prefix/bin/mcpnap"
fi
"$here/completions.sh" "$prefix/bin/mcpnap" "$prefix"

echo "Installed $("$prefix/bin/mcpnap" version) in $prefix/bin."
case :$PATH: in
*:"$prefix/bin":*) ;;
*) echo "That folder is not on your PATH. To add it: export PATH=\"$prefix/bin:\$PATH\"" ;;
esac
if "$prefix/bin/mcpnap" status >/dev/null 2>&1; then
	echo "The app from before is still running. To switch: mcpnap quit; mcpnap --detach"
else
	echo "Next: mcpnap audit, then mcpnap import"
fi
