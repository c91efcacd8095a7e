BENCH ?= .
ROUNDS ?= 5

.PHONY: bench
bench: tools build ## Measure beside the peers (BENCH=regexp, ROUNDS=n; see docs/performance.md)
	go test -vet=off -v -timeout 3h -run '^$$' -bench '$(BENCH)' -benchtime 1x ./tests/bench -rounds $(ROUNDS)
