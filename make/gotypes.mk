.PHONY: specs specs-gotypes ocm-sources

TEST_DEPS += ocm-sources

specs: specs-gotypes

specs-gotypes: ocm-sources ## Capture the built-in kinds that come from Go types
	go run ./schema/gotypes/internal/capture schema/internal/pinned/models

ocm-sources:
	@go list -C tools/ocm -deps ./... > /dev/null
