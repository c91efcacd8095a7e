DIST ?= dist
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

PREFIX ?= $(HOME)/.local
PLUGIN_DIR = $(or $(PULUMI_HOME),$(HOME)/.pulumi)/plugins/resource-k8spolicy-v$(VERSION)
JARS ?= no

.PHONY: dist install uninstall

dist: build nodejs-sdk wheel jars ## Build a release for PLATFORMS into dist/, ready for a web server
	scripts/dist.sh $(VERSION) "$(DIST)" $(PLATFORMS)

# Pulumi looks for a plugin of the SDK's exact version in this folder.
install: build $(if $(filter yes,$(JARS)),install-jars) ## Install the plugin, and the programs under PREFIX
	install -d "$(PLUGIN_DIR)" "$(PREFIX)/bin"
	install bin/pulumi-resource-k8spolicy "$(PLUGIN_DIR)"
	install bin/k8spolicy bin/pulumi-analyzer-k8spolicy "$(PREFIX)/bin"

uninstall: ## Remove the plugin and the programs that install copied
	rm -rf "$(PLUGIN_DIR)"
	rm -f "$(PREFIX)/bin/k8spolicy" "$(PREFIX)/bin/pulumi-analyzer-k8spolicy"
