.PHONY: upgrades
upgrades: ## Check generated packages across upgrades: many random edits, and a published package in each language
	go test -vet=off -count=1 -v -timeout 1h -run 'TestRandomEdits|TestAStackMoves' ./tests/generator -upgrades 300 -published nodejs,python,go,java,kotlin
