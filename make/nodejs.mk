.PHONY: nodejs-sdk
nodejs-sdk: bin/pulumi-k8spolicy.tgz ## Build the npm package into bin/pulumi-k8spolicy.tgz

# It is built in a copy below the checkout, where it finds the compiler and leaves nothing in sdk/.
bin/pulumi-k8spolicy.tgz: $(shell find sdk/nodejs -name node_modules -prune -o -name bin -prune -o -type f -print) node_modules/.package-lock.json
	@echo "==> Building the npm package"
	@rm -rf bin/nodejs-sdk && mkdir -p bin/nodejs-sdk
	@tar -C sdk/nodejs --exclude node_modules --exclude bin -cf - . | tar -C bin/nodejs-sdk -xf -
	@cp LICENSE bin/nodejs-sdk
	@cd bin/nodejs-sdk && npm pack --loglevel error
	@mv bin/nodejs-sdk/pulumi-k8spolicy-*.tgz $@ && rm -rf bin/nodejs-sdk
