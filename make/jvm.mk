LINT_TARGETS += lint-kotlin

KTLINT_VERSION := 1.8.0
KTLINT := .tools/ktlint-cli-$(KTLINT_VERSION)-all.jar

.PHONY: jars install-jars lint-kotlin

jars: ## Build the Java and Kotlin SDKs into bin/jars
	@scripts/maven.sh --jars bin/jars

# install_jar LANGUAGE ARTIFACT
install_jar = mvn --batch-mode --quiet org.apache.maven.plugins:maven-install-plugin:3.1.4:install-file \
	-DpomFile=sdk/$(1)/pom.xml -Dfile=bin/jars/$(2)-$(VERSION).jar -Dsources=bin/jars/$(2)-$(VERSION)-sources.jar

install-jars: jars ## Install the Java and Kotlin SDKs into your local Maven repository
	$(call install_jar,java,k8spolicy)
	$(call install_jar,kotlin,k8spolicy-kotlin)

$(KTLINT):
	@scripts/maven.sh org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy \
		-Dartifact=com.pinterest.ktlint:ktlint-cli:$(KTLINT_VERSION):jar:all -DoutputDirectory=$(@D)

lint-kotlin: $(KTLINT)
	java -XX:TieredStopAtLevel=1 -jar $< --relative 'gen/**/*.kt' 'examples/**/*.kt' 'examples/**/*.kts' 'tests/**/*.kt'
