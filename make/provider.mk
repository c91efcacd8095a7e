.PHONY: soak reference
soak: tools build ## Run long random sequences of edits, foreign writes and faults (SEED=n repeats one)
	go test -vet=off -count=1 -timeout 3h -v -run TestRandomSequences ./tests/provider -sequences 8 -steps 60 -seed $(or $(SEED),$$(date +%s))

reference: ## Regenerate docs/reference.md from the code that declares it
	go test -vet=off -count=1 -run TestReferenceIsCurrent ./tests/project -update
