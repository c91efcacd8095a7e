package eval

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

const pluginObjects = `apiVersion: v1
kind: List
items:
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, value: 5, globalDefault: true}
  - {apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/beta,
     metadata: {name: beta, annotations: {storageclass.beta.kubernetes.io/is-default-class: "true"}}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: strict, namespace: shop, annotations: {kubernetes.io/enforce-mountable-secrets: "true"}}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: ending}}`

// The generated requests reach the plugins that act on most pods. These reach the rest.
func TestDefaultPluginsAgreeWithAServer(t *testing.T) {
	s := newOracle(t)
	s.give(t, harness.Parse(t, pluginObjects)...)
	s.remove(t, s.given[len(s.given)-1]) // With no controller, the namespace stays Terminating.
	s.given = append(s.given, s.Get(t, "v1", "Namespace", "ending").Object)

	pod := func(namespace, fields string) admission.Request {
		return creation(t, "{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: "+namespace+"}, spec: {containers: [{name: app, image: app}], "+fields+"}}")
	}
	claim := func(namespace, size string) admission.Request {
		return creation(t, "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: "+namespace+
			"}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: "+size+"}}}}")
	}
	bound := clone(s.create(t, claim("lab", "1Gi").Object)[0])
	bound.Object["status"] = object{"phase": "Bound"}
	require.NoError(t, s.Client.Status().Update(t.Context(), bound))
	signing := s.create(t, signingRequest(t, "stored", "dev"))[0]
	approval := update(t, signing, "approval", []any{object{"type": "Approved", "status": "True", "lastUpdateTime": someTime, "lastTransitionTime": someTime}}, "status", "conditions")
	approvalByBob := approval
	approvalByBob.User = users[1]

	engine := newEngine(t, s.given)
	for name, c := range map[string]struct {
		request  admission.Request
		deniedBy string
	}{
		"a default priority":         {pod("shop", ""), ""},
		"a system priority":          {pod("shop", "priorityClassName: system-node-critical"), ""},
		"a priority of its own":      {pod("shop", "priority: 7"), "Priority"},
		"a second default priority":  {creation(t, "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: other}, value: 1, globalDefault: true}"), "Priority"},
		"a runtime class":            {pod("shop", "runtimeClassName: sandbox"), ""},
		"another pool":               {pod("shop", "runtimeClassName: sandbox, nodeSelector: {pool: other}"), "RuntimeClass"},
		"overhead with no class":     {pod("shop", "overhead: {cpu: 1}"), "RuntimeClass"},
		"a secret it may not mount":  {pod("shop", "serviceAccountName: strict, volumes: [{name: key, secret: {secretName: key}}]"), "ServiceAccount"},
		"default limits":             {pod("vault", ""), ""},
		"a host's folder":            {pod("vault", "volumes: [{name: root, hostPath: {path: /}}]"), "PodSecurity"},
		"no such security level":     {creation(t, "{apiVersion: v1, kind: Namespace, metadata: {name: odd, labels: {pod-security.kubernetes.io/enforce: odd}}}"), "PodSecurity"},
		"two default classes":        {claim("shop", "1Gi"), ""},
		"a large claim":              {claim("vault", "2Gi"), "LimitRanger"},
		"a claim that cannot grow":   {update(t, bound.Object, "", "2Gi", "spec", "resources", "requests", "storage"), "PersistentVolumeClaimResize"},
		"a namespace that is ending": {creation(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: late, namespace: ending}}"), "NamespaceLifecycle"},
		"the default namespace":      {admission.Request{Operation: admission.Delete, OldObject: s.Get(t, "v1", "Namespace", "default").Object, User: users[0]}, "NamespaceLifecycle"},
		"a client certificate":       {admission.Request{Object: signingRequest(t, "dev", "dev"), User: users[1]}, ""},
		"a master's certificate":     {admission.Request{Object: signingRequest(t, "root", "system:masters"), User: users[1]}, "CertificateSubjectRestriction"},
		"an approval":                {approval, ""},
		"an approval with no right":  {approvalByBob, "CertificateApproval"},
	} {
		t.Run(name, func(t *testing.T) {
			result, _ := s.compare(t, engine, c.request)
			deniedBy := ""
			for _, reason := range result.Reasons {
				if reason.Verdict == admission.Deny {
					deniedBy += reason.Policy
				}
			}
			assert.Equal(t, c.deniedBy, deniedBy)
			assert.Equal(t, c.deniedBy != "", result.Verdict == admission.Deny, result.Reasons)
		})
	}
}

const someTime = "2020-01-01T00:00:00Z"

func creation(t *testing.T, text string) admission.Request {
	return admission.Request{Object: parseOne(t, text), User: users[0]}
}

// update returns the request that sets one field of a stored object.
func update(t *testing.T, stored object, subresource string, value any, path ...string) admission.Request {
	changed := clone(stored).Object
	require.NoError(t, unstructured.SetNestedField(changed, value, path...))
	return admission.Request{Operation: admission.Update, Subresource: subresource, Object: changed, OldObject: stored, User: users[0]}
}

func signingRequest(t *testing.T, name, group string) object {
	_, key, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	request, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{Subject: pkix.Name{CommonName: name, Organization: []string{group}}}, key)
	require.NoError(t, err)
	return parseOne(t, fmt.Sprintf(`{apiVersion: certificates.k8s.io/v1, kind: CertificateSigningRequest, metadata: {name: %s},
  spec: {signerName: kubernetes.io/kube-apiserver-client, usages: [client auth], request: %s}}`,
		name, base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: request}))))
}
