.PHONY: specs builtin-snapshot differential

specs: builtin-snapshot

builtin-snapshot: ## Capture the built-in kinds that lint and eval know from Kubernetes 1.34 and 1.37
	@scripts/tools.sh control-plane && scripts/tools.sh kubernetes-newest
	go run ./admission/internal/builtin/capture admission/internal/builtin/snapshot.json.gz .tools/bin .tools/kubernetes-newest

SEEDS ?= 100
DIFFERENTIAL = K8SPOLICY_SEEDS=$(SEEDS) go test -vet=off -count=1 -timeout 0 -v -run 'AServer|TestHidden|NoWeakening' ./tests/eval
differential: ## Compare the engine with real API servers of 1.34 and 1.37, on SEEDS sets of generated policies
	@scripts/tools.sh kubernetes-newest
	KUBEBUILDER_ASSETS=$(CURDIR)/.tools/kubernetes-newest $(DIFFERENTIAL)
	$(DIFFERENTIAL)
