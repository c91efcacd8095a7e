.PHONY: specs specs-gotypes ocm-sources

specs: specs-gotypes

specs-gotypes: ## Capture the built-in kinds that come from Go types
	go run ./schema/gotypes/internal/capture schema/internal/pinned/models

ocm-sources:
	@go list -C tools/ocm -deps ./... > /dev/null
