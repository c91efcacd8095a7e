package lint_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/lint"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/testcase"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

const (
	waitTimeout = time.Minute
	tick        = 50 * time.Millisecond
)

type object = map[string]any

func copyOf(o object) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: runtime.DeepCopyJSON(o)}
}

func TestExamplesBehaveOnAServer(t *testing.T) {
	var paths []string
	dir := t.TempDir()
	for _, name := range slices.Sorted(maps.Keys(holes)) {
		paths = append(paths, harness.Write(t, dir, strings.Map(func(r rune) rune { return max(r, '_') }, name)+".yaml", holes[name].manifests))
	}
	for _, folder := range []string{"bypass", "celerror"} {
		found, err := filepath.Glob(harness.Path("admission", "lint", "rules", folder, "testdata", "bad*.yaml"))
		require.NoError(t, err)
		// Those with a definition or a parameter of their own would clash with the others'.
		paths = append(paths, slices.DeleteFunc(found, func(path string) bool { return len(harness.Load(t, path)) > 1 })...)
	}
	assert.GreaterOrEqual(t, proveExamples(t, paths), 45)
}

// K8SPOLICY_LINT_CASES may be a glob of more files.
func TestTheCorpusExamplesBehaveOnAServer(t *testing.T) {
	var paths []string
	for _, glob := range []string{
		harness.Corpus(t, "verdicts/*/policy.yaml"), harness.Corpus(t, "fixes/*/*.yaml"), harness.Corpus(t, "policies/*/*"), os.Getenv("K8SPOLICY_LINT_CASES"),
	} {
		found, err := filepath.Glob(glob)
		require.NoError(t, err)
		paths = append(paths, found...)
	}
	assert.Positive(t, proveExamples(t, paths))
}

// proveExamples lints each path alone, and holds its examples to `k8spolicy test` and to a real server. It counts them.
func proveExamples(t *testing.T, paths []string) (count int) {
	t.Parallel()
	s := &stage{Cluster: harness.NewCluster(t, "disable-admission-plugins=")}
	s.Kubectl(t, "", "create", "clusterrolebinding", "everyone", "--clusterrole=cluster-admin", "--group=system:authenticated")
	version := harness.ServerVersion(t)
	examples := make([][]lint.Finding, len(paths))
	for i, path := range paths {
		findings := runLint(t, "", "-o", "json", "--kubernetes-version", version, path).findings(t)
		if slices.ContainsFunc(findings, func(f lint.Finding) bool { return f.Severity == lint.Error }) {
			continue // The server would refuse the input.
		}
		examples[i] = slices.DeleteFunc(findings, func(f lint.Finding) bool { return f.Example == nil })
		if len(examples[i]) > 0 {
			s.install(t, fmt.Sprint(i), harness.Load(t, path))
		}
		for j, f := range examples[i] {
			if f.Fix != nil {
				s.install(t, fixID(i, j), withFix(t, harness.Load(t, path), f.Fix))
			}
		}
	}
	s.settle(t)
	for i, path := range paths {
		for j, f := range examples[i] {
			t.Run(fmt.Sprint(filepath.Base(filepath.Dir(path)), " ", filepath.Base(path), " ", f.Rule, " ", f.Example.Name), func(t *testing.T) {
				s.prove(t, fmt.Sprint(i), fixID(i, j), f)
			})
		}
		count += len(examples[i])
		passAsASuite(t, version, path, examples[i])
	}
	t.Logf("%d examples from %d inputs", count, len(paths))
	return count
}

func fixID(input, finding int) string { return fmt.Sprint(input, "-fix", finding) }

// withFix applies a fix as a JSON patch.
func withFix(t *testing.T, objects []object, fix []lint.Edit) []object {
	for _, edit := range fix {
		i := slices.IndexFunc(objects, func(o object) bool { return o["kind"] == edit.Kind && copyOf(o).GetName() == edit.Name })
		pointer := "/" + strings.NewReplacer(".", "/", "[", "/", "]", "").Replace(edit.Path)
		text, err := json.Marshal([]object{{"op": "add", "path": pointer, "value": edit.Value}})
		require.NoError(t, err)
		patch, err := jsonpatch.DecodePatch(text)
		require.NoError(t, err)
		text, err = json.Marshal(objects[i])
		require.NoError(t, err)
		text, err = patch.Apply(text)
		require.NoError(t, err)
		objects[i] = harness.Parse(t, string(text))[0]
	}
	return objects
}

func passAsASuite(t *testing.T, version, path string, findings []lint.Finding) {
	var cases []*testcase.Case
	for _, f := range findings {
		cases = append(cases, f.Example)
	}
	if cases != nil {
		suite, err := json.Marshal(object{"apiVersion": "k8spolicy.io/v1", "kind": "TestSuite", "policies": []string{path}, "cases": cases})
		require.NoError(t, err)
		assert.NoError(t, harness.Try(t, "", harness.Binary(t, "k8spolicy"), "test", "--kubernetes-version", version,
			harness.Write(t, t.TempDir(), "suite.json", string(suite))), path)
	}
}

// stage is a server that holds the policies of many inputs at once, since each takes a second to come in force. An
// input has an ID, which ends the names of its objects. Its policies see only the users that have that as their UID, with
// the policy's name after it for a case with "only". So every binding denies.
type stage struct {
	*harness.Cluster
	markers int
	// stale says that the server may not know yet that a binding is gone.
	stale bool
}

// closed is the ID suffix of a stricter copy of an input, which fails closed and sees ephemeral containers. Its denials
// show what the original admits.
const closed = "-closed"

func (s *stage) install(t *testing.T, id string, objects []object) {
	for _, o := range objects {
		if o["kind"] == "CustomResourceDefinition" {
			s.Apply(t, "test", copyOf(o))
		}
	}
	for _, o := range objects {
		if o["kind"] != "CustomResourceDefinition" && o["kind"] != "DaemonSet" {
			s.put(t, staged(t, id, o))
			if !strings.Contains(id, "-fix") {
				s.put(t, staged(t, id+closed, o))
			}
		}
		if kind := o["kind"].(string); strings.HasSuffix(kind, "AdmissionPolicy") && !slices.ContainsFunc(objects, func(other object) bool {
			name, _, _ := unstructured.NestedString(other, "spec", "policyName")
			return name == copyOf(o).GetName()
		}) {
			spec := object{"policyName": copyOf(o).GetName()}
			if kind == "ValidatingAdmissionPolicy" {
				spec["validationActions"] = []any{"Deny"}
			}
			s.install(t, id, []object{{"apiVersion": o["apiVersion"], "kind": kind + "Binding", "metadata": object{"name": spec["policyName"]}, "spec": spec}})
		}
	}
}

func staged(t *testing.T, id string, original object) *unstructured.Unstructured {
	o := copyOf(original)
	for _, path := range [][]string{{"metadata", "name"}, {"spec", "policyName"}, {"spec", "paramRef", "name"}} {
		if name, found, _ := unstructured.NestedString(o.Object, path...); found {
			require.NoError(t, unstructured.SetNestedField(o.Object, name+"-"+id, path...))
		}
	}
	if strings.HasPrefix(o.GetKind(), "MutatingAdmissionPolicy") {
		o.SetAPIVersion("admissionregistration.k8s.io/v1beta1") // The server may be too old for v1.
	} else if strings.HasPrefix(o.GetKind(), "ValidatingAdmissionPolicy") {
		o.SetAPIVersion("admissionregistration.k8s.io/v1") // And too new for any other.
	}
	spec, _ := o.Object["spec"].(object)
	if o.GetKind() == "ValidatingAdmissionPolicyBinding" {
		spec["validationActions"] = []any{"Deny"}
	}
	if strings.HasSuffix(o.GetKind(), "AdmissionPolicy") {
		conditions, _ := spec["matchConditions"].([]any)
		spec["matchConditions"] = append(conditions, object{"name": "stage", "expression": fmt.Sprintf("request.userInfo.?uid.orValue('') in ['%s', '%[1]s %s']", id, copyOf(original).GetName())})
		if strings.HasSuffix(id, closed) {
			spec["failurePolicy"] = "Fail"
			for _, rule := range spec["matchConstraints"].(object)["resourceRules"].([]any) {
				if resources := rule.(object)["resources"].([]any); slices.Contains(resources, "pods") && !strings.Contains(fmt.Sprint(resources), "pods/") {
					rule.(object)["resources"] = append(resources, "pods/ephemeralcontainers")
				}
			}
		}
	}
	return o
}

// put waits for the server's caches to catch up, as they must for a new kind.
func (s *stage) put(t *testing.T, o *unstructured.Unstructured) {
	t.Helper()
	if namespaced, _ := s.Client.IsObjectNamespaced(o); namespaced {
		o.SetNamespace(cmp.Or(o.GetNamespace(), "default"))
	}
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.NoError(c, s.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(o.DeepCopy()), client.FieldOwner("test"), client.ForceOwnership))
	}, waitTimeout, time.Second/5)
}

// settle waits until all that was written is in force, by waiting for later policies of both kinds.
func (s *stage) settle(t *testing.T) {
	s.markers, s.stale = s.markers+1, false
	probe := testcase.Case{Operation: "create", Object: object{"apiVersion": "v1", "kind": "Secret", "metadata": object{"name": "probe", "namespace": "default"}}}
	markers := map[string]string{"validating": requiring(rule("CREATE", "", "secrets"), "false", ""), "mutating": mutating("secrets", patching("[JSONPatch{op: 'remove', path: '/a'}]"))}
	for kind, marker := range markers {
		for _, o := range harness.Parse(t, marker) {
			s.put(t, staged(t, fmt.Sprint(kind, s.markers), o))
		}
	}
	for kind := range markers {
		id := fmt.Sprint(kind, s.markers)
		require.EventuallyWithT(t, func(c *assert.CollectT) { assert.ErrorContains(c, s.send(t, id, probe).err, "p-"+id) }, waitTimeout, tick)
	}
}

func (s *stage) prove(t *testing.T, id, fixed string, f lint.Finding) {
	c := *f.Example
	s.provide(t, id, c)
	if c.OldObject != nil {
		if f.Rule == "bypass" {
			s.expect(t, id, testcase.Case{Operation: "create", Only: c.Only, User: c.User, Object: c.OldObject}, "allow", "")
		}
		s.store(t, c.OldObject)
	}
	s.expect(t, id, c, c.Expect.Verdict, c.Expect.Message)
	switch f.Rule {
	case "bypass":
		// A policy that reads only ephemeral containers shows what it means to deny once it is shown the request.
		if direct, found := directly(c, f); found && (c.Subresource != "ephemeralcontainers" || s.send(t, id+closed, c).err == nil) {
			s.expect(t, id, direct, "deny", "denied request")
		}
		if f.Fix != nil {
			s.expect(t, fixed, c, "deny", "denied request")
		}
	case "cel-error":
		message := "resulted in error"
		if strings.HasPrefix(f.Path, "spec.validations") && !strings.HasPrefix(f.Path, "spec.validations[0]") {
			message = "denied request" // A server names only the first validation that fails.
		}
		s.expect(t, id+closed, c, "deny", message)
		if f.Fix != nil {
			assert.NotContains(t, fmt.Sprint(s.send(t, fixed, c).err), "resulted in error")
		}
	case "mutation-fails":
		s.expect(t, id+closed, c, "deny", "")
	case "lockout-system":
		s.expect(t, id, c, "deny", "'"+c.Expect.Policy+"-"+id+"'")
	}
	if c.Expect.Message != "no params found" { // No match condition holds that back.
		s.expect(t, "nobody", c, "allow", "")
	}
}

// provide gives the server what a case needs, until the test ends.
func (s *stage) provide(t *testing.T, id string, c testcase.Case) {
	if s.stale {
		s.settle(t)
	}
	for _, given := range c.Given {
		o := copyOf(given)
		switch {
		case strings.HasSuffix(o.GetKind(), "Binding"):
			o = staged(t, id, given)
			t.Cleanup(func() {
				require.NoError(t, s.Client.Delete(context.Background(), o))
				s.stale = true
			})
		case o.GetKind() == "Namespace":
			t.Cleanup(func() {
				s.Apply(t, "test", harness.Object(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+o.GetName()+"}}"))
			})
		}
		s.put(t, o)
	}
	if namespace := cmp.Or(copyOf(c.OldObject).GetNamespace(), copyOf(c.Object).GetNamespace()); namespace != "" {
		if s.Get(t, "v1", "Namespace", namespace) == nil {
			s.put(t, harness.Object(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+namespace+"}}"))
		}
		s.put(t, harness.Object(t, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: "+namespace+"}}"))
	}
}

// store creates an object past every policy, until the test ends.
func (s *stage) store(t *testing.T, old object) {
	o := copyOf(old)
	require.EventuallyWithT(t, func(c *assert.CollectT) { assert.NoError(c, s.Client.Create(t.Context(), o)) }, waitTimeout, tick)
	t.Cleanup(func() {
		require.NoError(t, s.Client.Delete(context.Background(), o, client.GracePeriodSeconds(0), client.PropagationPolicy("Background")))
		require.NoError(t, client.IgnoreNotFound(s.Client.Patch(context.Background(), o, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`)))))
	})
}

// directly returns the request that asks in the plain way for what a bypass gets, if there is one.
func directly(c testcase.Case, f lint.Finding) (_ testcase.Case, found bool) {
	o := copyOf(c.Object)
	switch c.Name {
	case "kubectl scale":
		o = copyOf(c.OldObject)
		for _, field := range []string{"replicas", "copies"} {
			o.Object["spec"].(object)[field] = c.Object["spec"].(object)["replicas"]
		}
	case "an init container", "a sidecar container", "an ephemeral container":
		spec := o.Object["spec"].(object)
		for _, step := range []string{"jobTemplate", "template"} {
			if template, found := spec[step].(object); found {
				spec = template["spec"].(object)
			}
		}
		list := strings.Replace(strings.Fields(c.Name)[1], "sidecar", "init", 1) + "Containers"
		others := spec[list].([]any)
		delete(others[len(others)-1].(object), "restartPolicy")
		spec["containers"], spec[list] = append(spec["containers"].([]any), others[len(others)-1]), others[:len(others)-1]
	case "a look-alike":
		return c, false
	default:
		// Only a subresource takes a status, and a definition's own validation speaks before admission.
		if f.Severity == lint.Note && (o.Object["status"] != nil || o.GetKind() == "CustomResourceDefinition") {
			return c, false
		}
		// An update of the object takes its metadata too. A pod's or a Job's would lack what the server has added to its spec.
		if f.Severity == lint.Note && o.GetKind() != "Pod" && o.GetKind() != "Job" {
			c.Subresource = ""
			return c, true
		}
	}
	return testcase.Case{Operation: "create", Only: c.Only, User: c.User, Object: o.Object}, true
}

type answer struct {
	err      error
	warnings []string
}

func (a *answer) HandleWarningHeader(_ int, _, text string) {
	if strings.HasPrefix(text, "Validation failed for ") {
		a.warnings = append(a.warnings, text)
	}
}

// expect repeats a request for a while, since the server sees namespaces and accounts through a cache, and a new kind
// of parameter only after up to 30 s.
func (s *stage) expect(t *testing.T, id string, c testcase.Case, verdict, message string) {
	t.Helper()
	assert.EventuallyWithT(t, func(collect *assert.CollectT) {
		got, said := s.send(t, id, c), "allow"
		if got.err != nil {
			said = "deny"
		} else if got.warnings != nil {
			said = "warn"
		}
		assert.Equal(collect, verdict, said, "as %s: %v\n%v", id, got.err, c)
		assert.Contains(collect, fmt.Sprint(got.err, got.warnings), message)
	}, waitTimeout, tick)
}

// send makes a dry run as a user with a UID.
func (s *stage) send(t *testing.T, uid string, c testcase.Case) *answer {
	a, config := &answer{}, rest.CopyConfig(s.Config)
	config.WarningHandler = a
	config.Impersonate = rest.ImpersonationConfig{UserName: cmp.Or(c.User.Name, "someone"), UID: strings.TrimSpace(uid + " " + c.Only), Groups: c.User.Groups, Extra: c.User.Extra}
	as, err := client.New(config, client.Options{Mapper: s.Client.RESTMapper(), DryRun: new(true)})
	require.NoError(t, err)
	body, parent := copyOf(c.Object), copyOf(c.OldObject)
	if c.Operation == "update" {
		stored := parent.DeepCopy()
		require.NoError(t, s.Client.Get(t.Context(), client.ObjectKeyFromObject(parent), stored))
		body.SetResourceVersion(stored.GetResourceVersion())
	}
	switch strings.TrimSuffix(c.Operation+" "+c.Subresource, " ") {
	case "create":
		// The server checks whether the name is taken only once it has admitted a request.
		if a.err = as.Create(t.Context(), body); apierrors.IsAlreadyExists(a.err) {
			a.err = nil
		}
	case "update":
		a.err = as.Update(t.Context(), body)
	case "delete":
		a.err = as.Delete(t.Context(), parent)
	case "update " + c.Subresource:
		a.err = as.SubResource(c.Subresource).Update(t.Context(), parent, client.WithSubResourceBody(body))
	default:
		a.err = as.SubResource(c.Subresource).Create(t.Context(), parent, body)
	}
	return a
}
