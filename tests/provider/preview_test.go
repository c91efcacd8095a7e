package provider_test

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// awaitDryRun tries to create an object until the server answers as wanted.
func (f *fixture) awaitDryRun(manifest string, wanted func(stored map[string]any, err error) bool) {
	f.t.Helper()
	require.Eventually(f.t, func() bool {
		obj := harness.Object(f.t, manifest)
		err := f.cluster.Client.Create(f.t.Context(), obj, client.DryRunAll)
		return wanted(obj.Object, err)
	}, time.Minute, 100*time.Millisecond)
}

func isDenied(_ map[string]any, err error) bool { return err != nil }

func TestTheDocumentedRoleCreatesAPolicyWithAParameter(t *testing.T) {
	f := setUp(t).unawaited()
	role := regexp.MustCompile("(?s)```yaml\n(apiVersion: rbac.*?)```").FindStringSubmatch(harness.Read(t, harness.Path("docs", "guides", "permissions.md")))
	require.NotNil(t, role)
	rules, err := json.Marshal(harness.Object(t, role[1]).Object["rules"])
	require.NoError(t, err)
	f.as("policy-author", string(rules))
	f.declare(
		object("limits", "{apiVersion: v1, kind: ConfigMap, metadata: {name: with-parameter}, data: {max: '5'}}"),
		object("policy", policy("with-parameter", "paramKind: {apiVersion: v1, kind: ConfigMap}, validations: [{expression: 'has(params.data)'}]")),
		object("binding", binding("with-parameter", "policyName: with-parameter, validationActions: [Deny], "+
			"paramRef: {name: with-parameter, namespace: default, parameterNotFoundAction: Deny}")).dependingOn("policy", "limits"),
	)
	f.Preview().OK("unable to get policy")
	f.Up().OK()
	f.requireSettled()
	f.Destroy().OK()
}

func TestOneUpdateCanLoosenAPolicyAndUseTheRoom(t *testing.T) {
	f := setUp(t)
	f.SetConfig("k8spolicy:enforcementWaitSeconds", 4)
	roomy := budget("v1", "roomy, namespace: default, labels: {judged-by: loosened}", "minAvailable: 5")
	program := func(limit string, more ...declaration) *fixture {
		return f.declare(append([]declaration{
			object("policy", policy("loosened", "validations: [{expression: 'object.spec.minAvailable <= "+limit+"', message: too many}]")),
			object("binding", binding("loosened", "policyName: loosened, validationActions: [Deny]")),
		}, more...)...)
	}
	program("1").Up().OK()
	f.awaitDryRun(roomy, isDenied)
	user := object("budget", roomy).dependingOn("policy", "binding")
	program("1", user).Preview().Fails("too many")
	program("5", user).Preview().OK("that this update changes", "too many")
	f.Up().OK()
}

func TestAWebhooksDenialIsItsReasonWhateverItsCode(t *testing.T) {
	f := setUp(t)
	var mu sync.Mutex
	calls := map[string]int{}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		_ = json.NewDecoder(r.Body).Decode(&review)
		mu.Lock()
		defer mu.Unlock()
		calls[review.Request.Name]++
		code, _ := strconv.Atoi(review.Request.Name)
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Result: &metav1.Status{Code: int32(code), Message: fmt.Sprint("reason ", code)}}
		_ = json.NewEncoder(w).Encode(review)
	}))
	defer server.Close()
	authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	f.apply("admin", configuration("coded", hook("coded", "rules: "+budgetRules, "objectSelector: {matchLabels: {judged-by: coded}}",
		"clientConfig: {url: '"+server.URL+"', caBundle: "+authority+"}")))
	coded := func(code string) string {
		return budget("v1", "'"+code+"', namespace: default, labels: {judged-by: coded}", "minAvailable: 1")
	}
	f.awaitDryRun(coded("400"), isDenied)

	f.declare(object("a", coded("409")), object("b", coded("429")), object("c", coded("500"))).Up("--continue-on-error").Fails("reason 409", "reason 429", "reason 500")
	mu.Lock()
	defer mu.Unlock()
	delete(calls, "400")
	require.Equal(t, map[string]int{"409": 1, "429": 1, "500": 1}, calls)
	require.Len(t, f.State().Resources, 2, "only the stack and its provider")
}

func TestAnAnnotationThatHasNoEffectWarns(t *testing.T) {
	t.Parallel()
	f := setUpOn(t, nil)
	f.declare(object("r", configuration("units, annotations: {pulumi.com/timeoutSeconds: 30s, pulumi.com/patchForce: 'yes'}", hook("a"))))
	f.Preview().OK(`timeoutSeconds is "30s", so the default of 600 seconds applies`, `patchForce is "yes"`)
	f.declare(object("r", configuration("typos, annotations: {pulumi.com/patchforce: 'true', k8spolicy.io/acept: x, "+
		"k8spolicy.io/ignore: 'webhooks[name=a.example.com].rules, webhooks[name=b.example.com].rules'}", hook("a"))))
	result := f.Preview().OK("pulumi.com/patchforce is not one of", "k8spolicy.io/acept is not one of", "[name=b.example.com], which is none of the declared entries")
	require.NotContains(t, result.Output, "[name=a.example.com], which")
}
