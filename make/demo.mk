.PHONY: demo demo-program
demo-program: build nodejs-runner
	@scripts/tools.sh control-plane
	@scripts/tools.sh pulumi
	@go build -o bin/demo ./tools/demo

demo: build generate demo-program ## Run the TypeScript example against a throwaway cluster
	@bin/demo
