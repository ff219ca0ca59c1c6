# Dormouse needs Go, Node and make. Each target installs, or names, whatever else it needs: see .ci/setup.

PREFIX  ?= /usr/local
BINARY  := bin/dormouse
DIST    := dist
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
CACHE   ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/dormouse
ARCHIVE  = dormouse-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)

# Tools are built outside go.mod, so that their dependencies never move the product's.
GOLANGCI_LINT_VERSION := v2.12.2
GRPCURL_VERSION       := v1.9.3
GOLANGCI_LINT := $(CACHE)/tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
GRPCURL       := $(CACHE)/tools/grpcurl-$(GRPCURL_VERSION)/grpcurl

# The linter caches findings by content but with their paths, which would mislead it in a second checkout.
export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache

NPM          := npm --prefix frontend
NODE_MODULES := frontend/node_modules/.package-lock.json
BUF          := "$(CURDIR)/frontend/node_modules/.bin/buf"

# Not ./..., which would take in the Go files that npm packages ship.
GO_PACKAGES = $(addsuffix /...,$(addprefix ./,actors browserwasm cmd deploy gateway proto software vm)) ./frontend

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help run dev build guests pages test test-go test-frontend lint bench conformance generate site dist install clean

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 16

run: build ## Build, serve, and print the sign-in link (ARGS are flags for serve)
	$(BINARY) warm
	$(BINARY) serve $(ARGS)

dev: build ## Serve beside Vite on :5173, which reloads the pages as they change
	@$(BINARY) serve --url http://localhost:5173 $(ARGS) & trap "kill $$! 2>/dev/null; wait" EXIT; trap : INT TERM; $(NPM) run dev -- --clearScreen false

build: guests pages ## Leave bin/dormouse, with the pages and the image inside
	CGO_ENABLED=0 go build -ldflags '-X main.version=$(VERSION)' -o $(BINARY) ./cmd/dormouse

guests: ## Build the guest programs and their image
	@.ci/setup guests
	go run ./software/build

pages: $(NODE_MODULES) ## Build the pages
	$(NPM) run build

test: lint test-go test-frontend ## Run the linters, the Go tests and the browser tests

# wazero's compiler is very slow under -race, so a plain build fills the cache that all tests share. wazero files
# code under its own version, which a test binary does not know unless it is told.
WAZERO     := github.com/tetratelabs/wazero
TEST_FLAGS  = -race -ldflags '-X $(WAZERO)/internal/version.version=$(shell go list -m -f '{{.Version}}' $(WAZERO))'

test-go: build $(GRPCURL) ## Run the Go tests, with the race detector
	@.ci/setup test
	$(BINARY) warm
	PATH="$(dir $(GRPCURL)):$$PATH" DORMOUSE_BIN="$(abspath $(BINARY))" go test $(TEST_FLAGS) -count 1 -timeout 30m $(GO_PACKAGES)

test-frontend: build site ## Run the pages' unit tests, and Playwright in Chromium
	@.ci/setup test
	$(NPM) test
	$(NPM) run e2e

lint: guests pages $(GOLANGCI_LINT) ## Run the linters and the type checker
	@.ci/setup lint
	$(GOLANGCI_LINT) run $(GO_PACKAGES)
	GOOS=js GOARCH=wasm $(GOLANGCI_LINT) run ./browserwasm/...
	git ls-files -z '*.sh' | xargs -0 shellcheck --shell bash
	git grep -lIzE '^#!.*[/ ](ba)?sh$$' -- ':!*.go' ':!*.md' ':!*.sh' ':!*.json' ':!*.[jt]s' | xargs -0 shellcheck
	cd proto && $(BUF) lint && $(BUF) format --diff --exit-code
	$(NPM) run lint
	$(NPM) run typecheck
	cd software/node && npm ci --ignore-scripts --no-audit --no-fund && npm run lint && npm run typecheck

bench: build ## Measure against native, as ratios (ARGS name groups; ARGS=-list lists them)
	@.ci/setup bench
	DORMOUSE_BIN="$(abspath $(BINARY))" go run ./cmd/bench $(ARGS)

conformance: guests ## Run the guest programs' own test suites in a VM
	cd software/conformance && go test -tags conformance -timeout 60m $(ARGS)

generate: $(NODE_MODULES) guests ## Regenerate the Go code of the protos, and the page of system calls
	cd proto && $(BUF) format --write && $(BUF) generate
	go test ./vm/kernel -run ThePageOfSyscalls -update

site: guests pages ## Leave site/, the in-tab mode for any static host
	rm -rf site
	cp -R frontend/dist site
	cp -R software/dist site/image
	find site -name '.git*' -delete

dist: build ## Leave an archive of the binary and its licences in dist/
	rm -rf "$(DIST)/$(ARCHIVE)"
	.ci/licences "$(DIST)/$(ARCHIVE)/licences"
	cp -R $(BINARY) docs $(wildcard README.md CHANGELOG.md LICEN[CS]E*) "$(DIST)/$(ARCHIVE)"
	tar -C "$(DIST)" -czf "$(DIST)/$(ARCHIVE).tar.gz" $(ARCHIVE)
	rm -rf "$(DIST)/$(ARCHIVE)"

install: build ## Install the binary and its licences under PREFIX
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 0755 $(BINARY) "$(DESTDIR)$(PREFIX)/bin/dormouse"
	rm -rf "$(DESTDIR)$(PREFIX)/share/doc/dormouse/licences"
	.ci/licences "$(DESTDIR)$(PREFIX)/share/doc/dormouse/licences"

clean: ## Remove what was built here; the caches outside the checkout stay
	git clean -qdfX bin dist site frontend/dist software/dist

$(NODE_MODULES): frontend/package-lock.json
	@.ci/setup pages
	$(NPM) ci --no-audit --no-fund

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

$(GRPCURL):
	GOBIN=$(@D) go install github.com/fullstorydev/grpcurl/cmd/grpcurl@$(GRPCURL_VERSION)
