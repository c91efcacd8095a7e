.PHONY: specs builtin-snapshot differential

specs: builtin-snapshot

builtin-snapshot: ## Capture the built-in kinds that lint and eval know from a real API server
	@scripts/tools.sh control-plane
	go run ./admission/internal/builtin/capture .tools/bin admission/internal/builtin/snapshot.json.gz

SEEDS ?= 100
differential: ## Compare eval's engine with a real API server on SEEDS sets of generated policies
	K8SPOLICY_SEEDS=$(SEEDS) go test -vet=off -count=1 -timeout 0 -v -run 'TestGenerated|TestHidden' ./tests/eval
