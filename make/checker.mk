WRITES ?= 10000
FUZZTIME ?= 1m

.PHONY: replay fuzz

replay: ## Record WRITES writes on a real control plane, and hold their replay to the server's own outcomes
	go test -vet=off -count=1 -timeout 0 -v -run TestAReplayGivesTheServersOwnOutcomes ./tests/eval -writes $(WRITES)

# By default, Go would spend the whole time shrinking its first large input.
fuzz: ## Fuzz each of our parsers for FUZZTIME
	@git grep -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | sed 's/:func / /' | while read -r file target; do \
		go test -vet=off -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x "./$$(dirname "$$file")" || exit; \
	done
