package convert_test

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// scenario is one input. It is large, so that each language compiles few programs.
type scenario struct {
	cluster   *harness.Cluster
	objects   []object
	generated []sdk
	secrets   map[string]string
	// creates and imports are the languages that run without -corpus.
	creates, imports string
}

func (s scenario) run(t *testing.T) {
	manifests := asList(t, s.objects)
	namespaces := map[string]bool{}
	for _, o := range s.objects {
		namespaces[inDefault(o).GetNamespace()] = true
	}
	for _, name := range slices.Sorted(maps.Keys(namespaces)) {
		s.cluster.Apply(t, "test", harness.Object(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+name+"}}"))
	}
	s.cluster.Kubectl(t, manifests, "create", "--save-config", "-f", "-") // To apply would drop the nulls.
	var applied []object
	for _, o := range s.objects {
		applied = append(applied, stored(t, s.cluster, o))
	}
	input := harness.Write(t, t.TempDir(), "input.json", manifests)
	t.Logf("%d objects", len(s.objects))

	s.inEach(t, "import", s.imports, []string{input, "--import"}, func(t *testing.T, project stack) {
		proxy := harness.NewProxy(t, s.cluster)
		project.Env = append(project.Env, "KUBECONFIG="+proxy.Kubeconfig)
		project.up().OK("imported")
		requireSettled(t, project)
		for _, resource := range project.State().Resources {
			assert.Equal(t, resource.Provider != "", resource.Protect, resource.URN)
		}
		requests := proxy.Requests()
		require.GreaterOrEqual(t, len(requests), len(s.objects))
		// The one write of an import is the record of an object's secret fields.
		for i, o := range s.objects {
			wanted := inDefault(o)
			live := s.cluster.Get(t, wanted.GetAPIVersion(), wanted.GetKind(), path.Join(wanted.GetNamespace(), wanted.GetName()))
			if live.GetAnnotations()["k8spolicy.io/secret-fields"] != "" {
				assert.Equal(t, applied[i], stored(t, s.cluster, o))
				requests = slices.DeleteFunc(requests, func(request string) bool { return strings.Contains(request, "/"+live.GetName()+"?") })
			}
		}
		assert.Empty(t, writes(requests))
	})
	s.inEach(t, "create", s.creates, []string{input}, func(t *testing.T, project stack) {
		remove(t, s.cluster, s.objects)
		project.up().OK()
		for i, o := range s.objects {
			assert.Equal(t, applied[i], stored(t, s.cluster, o))
		}
		requireBindingsComeLast(t, project)
	})
}

func (s scenario) inEach(t *testing.T, verb, usual string, args []string, test func(*testing.T, stack)) {
	for _, pkg := range s.generated {
		args = append(args, "--sdk", pkg.dir)
	}
	for _, language := range slices.Sorted(maps.Keys(openers)) {
		if !*everything && !slices.Contains(strings.Fields(usual), language) {
			continue
		}
		t.Run(verb+"/"+language, func(t *testing.T) {
			dir := projectDir(t, language)
			said := harness.Run(t, ".", harness.Binary(t, "k8spolicy"), slices.Concat([]string{"convert", "--lang", language, "--out", dir}, args)...)
			require.NotContains(t, said, "left out")
			require.Equal(t, len(s.secrets), strings.Count(said, "--secret"), said)
			project := openers[language](t, s.cluster, dir, s.generated)
			// Real manifests have findings, which are not the subject here.
			project.SetConfig("k8spolicy:checks", "off")
			for key, value := range s.secrets {
				require.Contains(t, said, "pulumi config set --secret "+key+" ")
				project.Pulumi("config", "set", "--secret", key, value).OK()
			}
			test(t, project)
			state := project.Pulumi("stack", "export").OK().Output
			for _, value := range s.secrets {
				if len(value) > len("true") { // A shorter one is in any state.
					assert.NotContains(t, state, value)
				}
			}
		})
	}
}

func requireSettled(t *testing.T, project stack) {
	again := project.preview
	if again == nil {
		again = project.up
	}
	_, summary, _ := strings.Cut(again().OK("Resources:").Output, "Resources:")
	require.Regexp(t, `^\s+\d+ unchanged\n`, summary)
}

// requireBindingsComeLast checks the order of creation where the input is guardrails.yaml.
func requireBindingsComeLast(t *testing.T, project stack) {
	for _, resource := range project.State().Resources {
		if name := resource.URN.Name(); resource.Type.Name() == "ValidatingAdmissionPolicyBinding" && (name == "replica-limit" || name == "team-limits") {
			var needs []string
			for _, urn := range resource.Dependencies {
				needs = append(needs, urn.Type().Name().String())
			}
			assert.Subset(t, needs, []string{"ValidatingAdmissionPolicy", "ConfigMap"}, name)
		}
	}
}

// generate gives the package a version and names of its own, which a project must use.
func generate(t *testing.T, name string, sources ...string) sdk {
	dir := t.TempDir()
	languages := "python,java,kotlin"
	if *everything {
		languages = "nodejs,python,go,java,kotlin"
	}
	harness.Run(t, ".", harness.Binary(t, "k8spolicy"), append([]string{
		"gen", "--name", name, "--lang", languages, "--out", dir, "--package-version", "2.3.4", "--npm-name", "@example/" + name,
		"--python-name", "example-" + name, "--jvm-group", "com.example", "--go-module", "example.com/" + name + "/v2",
	}, sources...)...)
	return sdk{name, dir}
}

// Each language compiles one project, which is large enough to be split into files.
func TestProjectsLeaveWhatKubectlDoes(t *testing.T) {
	cluster := harness.NewCluster(t, noPolicies)
	serveOCM(t, cluster)
	written := slices.DeleteFunc(harness.Load(t, "testdata/guardrails.yaml"), func(o object) bool { return o["kind"] == "Deployment" })
	builtIn := scenario{
		cluster: cluster,
		objects: slices.Concat(written, harness.Load(t, "testdata/shared.yaml"), randomObjects(*seed), largeObjects(), corpusSlice(t, cluster)),
		secrets: map[string]string{"registryPassword": "not-for-source", "notifierUrl": "https://127.0.0.1:9/hooks/9f86d081884c7d65"},
		creates: "typescript go",
		imports: "yaml typescript",
	}
	t.Run("built in", builtIn.run)
	t.Run("with generated kinds", func(t *testing.T) {
		const definition = "testdata/shapes/crd.yaml"
		install(t, cluster, harness.Read(t, definition))
		core := harness.Write(t, t.TempDir(), "core.json", cluster.Kubectl(t, "", "get", "--raw", "/openapi/v3/api/v1"))
		secrets := map[string]string{
			"loginPassword": "bm90LWZvci1zb3VyY2U=", "loginUser": "nor-is-this", "hiddenSmall": "7070701", "hiddenBig": "70707070702",
			"hiddenDefault": "true", "hiddenPorts": "7070703", "hiddenPorts2": "not-a-port", "hiddenOperator": "In", "hiddenB": "7070704",
			"hiddenPin": "7070705",
		}
		maps.Copy(secrets, builtIn.secrets)
		remove(t, cluster, builtIn.objects)
		scenario{
			cluster:   cluster,
			objects:   slices.Concat(builtIn.objects, harness.Load(t, "testdata/shapes/objects.yaml")),
			generated: []sdk{generate(t, "all-shapes", definition, core, "--kind", "Object", "--kind", "Secret")},
			secrets:   secrets,
			creates:   "yaml python java kotlin",
		}.run(t)
	})
}
