DIST ?= dist
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

PREFIX ?= $(HOME)/.local
PLUGIN_DIR = $(or $(PULUMI_HOME),$(HOME)/.pulumi)/plugins/resource-k8spolicy-v$(VERSION)
JARS ?= $(if $(shell command -v mvn),yes,no)

.PHONY: dist install uninstall

dist: build nodejs-sdk wheel jars ## Build the archives for PLATFORMS, the npm tarball, the wheel and the jars into dist/
	mkdir -p "$(DIST)"
	scripts/archives.sh $(VERSION) "$(DIST)" $(PLATFORMS)
	cp bin/pulumi-k8spolicy.tgz "$(DIST)/pulumi-k8spolicy-$(VERSION).tgz"
	cp $(WHEEL) bin/jars/*.jar "$(DIST)"

# Pulumi looks for a plugin of the SDK's exact version in this folder.
install: build $(if $(filter yes,$(JARS)),install-jars) ## Install the plugin, the programs under PREFIX and, with Maven, the jars
	install -d "$(PLUGIN_DIR)" "$(PREFIX)/bin"
	install bin/pulumi-resource-k8spolicy "$(PLUGIN_DIR)"
	install bin/k8spolicy bin/pulumi-analyzer-k8spolicy "$(PREFIX)/bin"

uninstall: ## Remove the plugin and the programs that install copied
	rm -rf "$(PLUGIN_DIR)"
	rm -f "$(PREFIX)/bin/k8spolicy" "$(PREFIX)/bin/pulumi-analyzer-k8spolicy"
