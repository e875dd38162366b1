#!/bin/sh
# usage: version.sh DESCRIPTION
# Turns what "git describe" says into a version that dpkg and rpm sort rightly:
# v1.2.0-3-gabc becomes 1.2.0+3.gabc, and v1.2.0-rc1 becomes 1.2.0~rc1.
set -eu
case $1 in
v[0-9]*) version=${1#v} ;;
*) version=0.0.0-$(git rev-list --count HEAD 2>/dev/null || echo 0)-g$1 ;; # before the first tag
esac
echo "$version" | sed -E 's/-([0-9]+-g|dirty)/+\1/; s/^([0-9.]+)-/\1~/; s/-/./g'
