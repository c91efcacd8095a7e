LANGUAGES := $(LANGUAGES),go,dotnet
LINT_TARGETS += lint-go-example

GO_PINS := gen/internal/golang/pins

.PHONY: lint-go-example go-sdk-pins

lint-go-example:
	@scripts/tools.sh golangci-lint
	cd examples/go && ../../.tools/bin/golangci-lint run ./...

# With equal versions, the SDK and the example reuse what Go has compiled for this project.
go-sdk-pins: ## Give generated Go modules the dependency versions of go.mod
	sed -e '1s|$$|/sdk/go|' -e '/^ignore /d' go.mod > sdk/go/go.mod
	go -C sdk/go mod tidy
	tail -n +2 sdk/go/go.mod > $(GO_PINS)/go.mod.txt
	cp sdk/go/go.sum $(GO_PINS)/go.sum.txt
	go -C examples/go mod tidy
