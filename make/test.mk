# golangci-lint runs vet, so the tests do not.
GO_TEST := go test -vet=off -count=1
UNIT_PACKAGES := $(patsubst %,./%/...,admission cmd gen internal provider schema) ./tests/commands
# These share state between goroutines.
RACE_PACKAGES := ./admission ./admission/lint ./tests/commands ./internal/manifest ./provider/...
# These spend much of their time waiting for a server, so they start first and do not end alone.
WAITING_PACKAGES := ./tests/provider ./tests/lint ./tests/manual

.PHONY: unit race test

unit: ## Run the quick tests, which need only Go
	$(GO_TEST) -short $(UNIT_PACKAGES)

race: ## Run the quick tests of the concurrent packages under the race detector, which needs a C compiler
	CGO_ENABLED=1 $(GO_TEST) -short -race $(RACE_PACKAGES)

# Packages go two at a time because most start a control plane. gotestsum ends with each skipped test and its reason.
# The tests start thousands of short Go programs, which would spend much of their time collecting.
test: export GOGC ?= 400
test: tools build nodejs-runner python-runner jars ## Run all the tests
	@scripts/tools.sh gotestsum
	.tools/bin/gotestsum --format pkgname --format-hide-empty-pkg --jsonfile bin/tests.json -- -vet=off -count=1 -p 2 -timeout 40m $(WAITING_PACKAGES) ./...
