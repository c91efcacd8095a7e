# One setting for every build, so that all of them share Go's cache.
export CGO_ENABLED := 0

VERSION := $(shell sed -n 's/^const Version = "\(.*\)"/\1/p' internal/version/version.go)
PROGRAMS := $(notdir $(wildcard cmd/*))
LANGUAGES := nodejs,java,kotlin
LINT_TARGETS := lint-go lint-typescript
TEST_DEPS := tools build nodejs-runner

.DEFAULT_GOAL := build
include $(wildcard make/*.mk)

.PHONY: help build generate check-generated tools test lint lint-go lint-typescript clean

help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed 's/:.*## /\t/' | sort | expand -t 20

build: ## Build the programs into bin/
	@echo "==> Building $(PROGRAMS) (the first build takes about 7 minutes on 2 cores)"
	@go build -ldflags '-s -w' -o bin/ ./cmd/...

.PHONY: $(addprefix bin/,$(PROGRAMS))
$(addprefix bin/,$(PROGRAMS)):
	@go build -ldflags '-s -w' -o bin/ ./cmd/$(@F)

generate: bin/k8spolicy ## Regenerate sdk/ and schema/schema.json
	bin/k8spolicy gen --lang $(LANGUAGES) --out sdk
	cp sdk/schema.json schema/schema.json

check-generated: bin/k8spolicy ## Fail if sdk/ or schema/schema.json is stale
	bin/k8spolicy gen --lang $(LANGUAGES) --out sdk --check
	cmp sdk/schema.json schema/schema.json

tools: ## Link pulumi, its language hosts and the control plane into .tools/bin
	@scripts/tools.sh control-plane
	@scripts/tools.sh pulumi
	@scripts/tools.sh hosts

# golangci-lint runs vet. Packages go two at a time because most start a control plane.
test: $(TEST_DEPS) ## Run all the tests
	@echo "==> Running the tests"
	go test -vet=off -count=1 -p 2 -timeout 40m ./...

lint: $(LINT_TARGETS) ## Run the linters and type checkers

lint-go:
	@scripts/tools.sh golangci-lint
	.tools/bin/golangci-lint run ./...

lint-typescript: nodejs-runner
	npx eslint .
	npx tsc --strict --noEmit --project examples/typescript

clean: ## Remove what was built in this checkout
	rm -rf bin dist .tools node_modules
