version: "2"
run:
  build-tags: [e2e]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions: [golang.org/x/sys/windows.CloseHandle]
    gocritic:
      disabled-checks: [ifElseChain]
  exclusions:
    presets: [std-error-handling]
    rules:
      # The callers that pass other values are tests for Linux alone.
      - path: cmd/mcpnap/world_test.go
        linters: [unparam]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [mcpnap]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
