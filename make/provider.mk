.PHONY: soak
soak: tools build ## Check the provider against a model for 10,000 random steps (SEED=n repeats a run)
	go test -vet=off -count=1 -timeout 3h -v -run 'TestModel|TestRandom' ./tests/provider -sequences 100 -steps 100 -seed $(or $(SEED),$$(date +%s))
