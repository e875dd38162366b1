VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PREFIX  ?= $(HOME)/.local
LDFLAGS := -s -w -X main.version=$(VERSION)
TOOLS   := $(CURDIR)/.tools

# The race detector needs a C compiler.
RACE := $(shell test "$$(go env CGO_ENABLED)" = 1 && command -v "$$(go env CC)" >/dev/null && echo -race)
# Only the macOS menu bar needs cgo. Elsewhere it would tie the program to one C library.
CGO  := $(shell test "$$(go env GOOS)" = darwin && go env CGO_ENABLED || echo 0)

.PHONY: build run demo test e2e soak fuzz bench lint tools dist install uninstall clean

build:
	CGO_ENABLED=$(CGO) go build -trimpath -ldflags '$(LDFLAGS)' -o bin/ ./cmd/mcpnap
	CGO_ENABLED=0 go build -trimpath -ldflags '-s -w' -o bin/ ./cmd/mcpnap-bridge

run: build
	bin/mcpnap

demo: build
	go build -o $(TOOLS)/bin/ ./app/demo ./proxy/proxytest/testserver
	$(TOOLS)/bin/demo bin $(TOOLS)/bin/testserver

test:
	go test $(RACE) $(TESTFLAGS) ./...

# Real clients, servers and menus. docs/development.md lists what these need.
e2e: tools
	go test $(RACE) $(TESTFLAGS) -tags e2e -timeout 30m -run E2E ./cmd/mcpnap

FAULTS ?= 1000
soak:
	go test $(TESTFLAGS) -v -timeout 60m -run Soak ./cmd/mcpnap -faults $(FAULTS) -sessions 50

FUZZTIME ?= 5m
fuzz:
	for package in proxy/wire app/jsonc app/clients; do go test -run '^$$' -fuzz . -fuzztime $(FUZZTIME) ./$$package || exit; done

BENCH ?= .
bench: tools
	go test -tags e2e -timeout 60m -run '^$$' -bench '$(BENCH)' -benchtime 1x ./cmd/mcpnap $(BENCHFLAGS)

lint: $(TOOLS)/bin/golangci-lint
	for system in linux darwin windows; do \
		CGO_ENABLED=0 GOOS=$$system go vet -tags e2e ./... && CGO_ENABLED=0 GOOS=$$system $< run || exit; \
	done

tools: $(TOOLS)/bin/gopls $(TOOLS)/bin/nfpm $(TOOLS)/npm/installed

$(TOOLS)/bin/golangci-lint:
	GOBIN=$(TOOLS)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

$(TOOLS)/bin/gopls:
	GOBIN=$(TOOLS)/bin go install golang.org/x/tools/gopls@v0.23.0

$(TOOLS)/bin/nfpm:
	GOBIN=$(TOOLS)/bin go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0

$(TOOLS)/npm/installed: cmd/mcpnap/testdata/npm/package.json
	cmd/mcpnap/testdata/npm/install.sh $(TOOLS)/npm
	touch $@

dist: $(TOOLS)/bin/nfpm
	VERSION=$(VERSION) NFPM=$< packaging/dist.sh dist

install: build
	VERSION=$(VERSION) packaging/install.sh bin "$(PREFIX)"

uninstall:
	packaging/uninstall.sh "$(PREFIX)"

clean:
	rm -rf bin dist
