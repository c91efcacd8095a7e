.PHONY: specs builtin-snapshot differential

specs: builtin-snapshot

builtin-snapshot: ## Capture the built-in kinds that lint and eval know from Kubernetes 1.34 and 1.37
	@scripts/tools.sh control-plane && scripts/tools.sh kubernetes-newest
	go run ./admission/internal/builtin/capture admission/internal/builtin/snapshot.json.gz .tools/bin .tools/kubernetes-newest

SEEDS ?= 100
differential: ## Compare eval's engine with a real API server on SEEDS sets of generated policies
	K8SPOLICY_SEEDS=$(SEEDS) go test -vet=off -count=1 -timeout 0 -v -run 'TestGenerated|TestHidden' ./tests/eval
