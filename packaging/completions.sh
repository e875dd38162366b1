#!/bin/sh
# usage: completions.sh MCPNAP PREFIX
# Writes the shell completions where the shells look for them under PREFIX.
set -eu
write() {
	mkdir -p "$(dirname "$2")"
	"$program" completion "$1" >"$2"
}
program=$1
write bash "$2/share/bash-completion/completions/mcpnap"
write zsh "$2/share/zsh/site-functions/_mcpnap"
write fish "$2/share/fish/vendor_completions.d/mcpnap.fish"
