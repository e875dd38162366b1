#!/bin/sh
# Renders icon.svg into icons/, which is embedded, and app/, which is packaged.
# Needs rsvg-convert and ImageMagick.
set -eu
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p icons app

# render STATE SIZE [CSS]
render() {
	echo "svg > g { display: none !important } #$1 { display: inline !important } ${3:-}" >"$scratch/style.css"
	rsvg-convert --stylesheet "$scratch/style.css" --width "$2" icon.svg
}

for state in asleep spawning running failed; do
	# On Linux, systray corrupts pixels that are half transparent.
	render $state 64 | convert - -channel A -threshold 50% +channel -strip "PNG32:icons/$state.png"
	render $state 40 '.tile { display: none } .glyph { color: #000 !important }' |
		convert - -gravity center -crop 32x32+0+0 +repage -strip "PNG32:icons/$state-template.png"
	for size in 16 24 32; do render $state $size >"$scratch/$size.png"; done
	convert "$scratch/16.png" "$scratch/24.png" "$scratch/32.png" "icons/$state.ico"
done

render asleep 256 >app/mcpnap.png

# An .icns file is a tag and a length, and then the same for each image. ic09 is a PNG of 512 px.
length() { printf '%b' "$(printf '\\0%03o' $(($1 >> 24)) $(($1 >> 16 & 255)) $(($1 >> 8 & 255)) $(($1 & 255)))"; }
render asleep 412 | convert - -background none -gravity center -extent 512x512 -strip "PNG32:$scratch/512.png"
size=$(wc -c <"$scratch/512.png")
{ printf icns; length $((size + 16)); printf ic09; length $((size + 8)); cat "$scratch/512.png"; } >app/mcpnap.icns
