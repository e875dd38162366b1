name: mcpnap
arch: ${ARCH}
version: ${VERSION}
version_schema: none
section: devel
maintainer: The mcpnap project
description: |-
  Keeps MCP servers asleep until they are called
  A tray app that answers an MCP client's handshake from a cache, starts a server
  at its first call, shares it where that is safe, and ends it when it is idle.
recommends: [xdg-utils]
scripts:
  preremove: packaging/linux/preremove.sh
contents:
  - {src: "${ROOT}/bin/*", dst: /usr/bin/, expand: true}
  - {src: "${ROOT}/share/applications/*", dst: /usr/share/applications/, expand: true}
  - {src: "${ROOT}/share/icons/hicolor/256x256/apps/*", dst: /usr/share/icons/hicolor/256x256/apps/, expand: true}
  - {src: "${ROOT}/share/bash-completion/completions/*", dst: /usr/share/bash-completion/completions/, expand: true}
  - {src: "${ROOT}/share/fish/vendor_completions.d/*", dst: /usr/share/fish/vendor_completions.d/, expand: true}
  - {src: "${ROOT}/share/zsh/site-functions/*", dst: /usr/share/zsh/vendor-completions/, expand: true, packager: deb}
  - {src: "${ROOT}/share/zsh/site-functions/*", dst: /usr/share/zsh/site-functions/, expand: true, packager: rpm}
