package examples_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/manual"
)

// The daemon lives for a few short builds, so the optimizing compiler costs more than it saves.
const gradleProperties = `kotlin.compiler.execution.strategy=in-process
org.gradle.jvmargs=-Xmx1g -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m -XX:+UseSerialGC -Dmaven.repo.local=`

// These run the preview too, which the other examples skip.
func TestGradleProjectsUseTheInstalledJars(t *testing.T) {
	harness.Tools(t, "gradle")
	home := "GRADLE_USER_HOME=" + harness.Path(".tools", "gradle-home")
	defer harness.Run(t, t.TempDir(), "env", home, harness.Path(".tools", "bin", "gradle"), "--stop")
	repository := t.TempDir()
	mavenOptions := "MAVEN_OPTS=-Dmaven.repo.local=" + repository

	t.Run("the Kotlin tutorial", func(t *testing.T) {
		reader := manual.NewReader(t, harness.BeforeStackInit(t, harness.NewCluster(t), t.TempDir()))
		harness.Write(t, reader.Dir, "gradle.properties", gradleProperties+repository)
		reader.Env = append(reader.Env, home, mavenOptions, "K8SPOLICY_CLONE="+harness.Path())
		reader.Follow("docs/tutorial-kotlin.md")
		for _, name := range []string{"build.gradle.kts", "settings.gradle.kts"} {
			assert.Equal(t, harness.Read(t, reader.Dir, name), harness.Read(t, harness.Path("examples", "kotlin", name)))
		}
	})
	t.Run("the Java example", func(t *testing.T) {
		harness.Run(t, harness.Path(), "make", "install-jars", mavenOptions)
		example := hostedProgram(t, harness.Path("examples", "java"))
		require.NoError(t, os.Remove(filepath.Join(example.Dir, "pom.xml")))
		harness.Write(t, example.Dir, "gradle.properties", gradleProperties+repository)
		example.Env = append(example.Env, home)
		example.up = func() *harness.Result { return example.Pulumi("up", "--yes").OK("Previewing update", "7 to create") }
		runExample(t, example)
	})
}
