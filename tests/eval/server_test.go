package eval

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

// server is a real API server with the default admission plugins, and a real webhook that admits everything.
type server struct {
	*harness.Cluster
	webhook *httptest.Server
	clients map[string]client.Client

	mutex sync.Mutex
	heard answer
}

// answer is what a dry run brought about.
type answer struct {
	err      error
	object   object
	warnings []string
	// calls are the URL paths that the webhook was called at, and review the last request to it.
	calls  []string
	review *admissionv1.AdmissionRequest
}

func newServer(t *testing.T) *server {
	s := &server{Cluster: harness.NewCluster(t, "disable-admission-plugins="), clients: map[string]client.Client{}}
	s.webhook = httptest.NewTLSServer(s)
	t.Cleanup(s.webhook.Close)
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if *review.Request.DryRun { // The server makes requests of its own.
		s.mutex.Lock()
		s.heard.calls, s.heard.review = append(s.heard.calls, strings.TrimPrefix(r.URL.Path, "/")), review.Request
		s.mutex.Unlock()
	}
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	_ = json.NewEncoder(w).Encode(review)
}

func (s *server) HandleWarningHeader(_ int, _, text string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.heard.warnings = append(s.heard.warnings, text)
}

// hook returns, in YAML's flow style, the fields that every webhook has.
func (s *server) hook(name string) string {
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.webhook.Certificate().Raw})
	return fmt.Sprintf("name: %s, sideEffects: None, admissionReviewVersions: [v1], timeoutSeconds: 30, clientConfig: {url: '%s/%s', caBundle: %s}",
		name, s.webhook.URL, name, base64.StdEncoding.EncodeToString(authority))
}

func clone(o object) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: runtime.DeepCopyJSON(o)}
}

// create stores objects, and returns them as stored. It waits for what the server learns of late, such as a new kind.
func (s *server) create(t *testing.T, objects ...object) []object {
	t.Helper()
	var stored []object
	for _, o := range objects {
		created := clone(o)
		err := s.Client.Create(t.Context(), created)
		if err != nil && !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) {
			require.EventuallyWithT(t, func(c *assert.CollectT) { assert.NoError(c, s.Client.Create(t.Context(), created)) }, patience, tick)
			err = nil
		}
		require.NoError(t, err, o)
		stored = append(stored, created.Object)
	}
	return stored
}

func (s *server) clientOf(t *testing.T, who user.Info) client.Client {
	if s.clients[who.GetName()] == nil {
		config := rest.CopyConfig(s.Config)
		config.WarningHandler = s
		config.Impersonate = rest.ImpersonationConfig{UserName: who.GetName(), Groups: who.GetGroups()}
		made, err := client.New(config, client.Options{})
		require.NoError(t, err)
		s.clients[who.GetName()] = made
	}
	return s.clients[who.GetName()]
}

// dryRun sends the request that the engine is given.
func (s *server) dryRun(t *testing.T, request admission.Request) answer {
	as := client.NewDryRunClient(s.clientOf(t, request.User))
	s.mutex.Lock()
	s.heard = answer{}
	s.mutex.Unlock()
	var err error
	sent := clone(request.Object)
	switch request.Operation {
	case admission.Delete:
		err = as.Delete(context.Background(), clone(request.OldObject))
	case admission.Update:
		err = as.Update(context.Background(), sent)
	default:
		err = as.Create(context.Background(), sent)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.heard.err, s.heard.object = err, sent.Object
	return s.heard
}

func administrator(name string, groups ...string) user.Info {
	return &user.DefaultInfo{Name: name, Groups: slices.Concat(groups, []string{user.SystemPrivilegedGroup, user.AllAuthenticated})}
}

// masked returns the server's value with UnknownValue wherever the engine's has it, and with the engine's stand-in
// for the random end of the token volume's name.
func masked(ours, theirs any) any {
	switch ours := ours.(type) {
	case string:
		text, _ := theirs.(string)
		if ours == admission.UnknownValue || ours == "kube-api-access-xxxxx" && strings.HasPrefix(text, "kube-api-access-") {
			return ours
		}
	case object:
		if theirs, ok := theirs.(object); ok {
			for key := range ours {
				if value := masked(ours[key], theirs[key]); value != nil {
					theirs[key] = value
				}
			}
		}
	case []any:
		if theirs, ok := theirs.([]any); ok {
			for i := range min(len(ours), len(theirs)) {
				theirs[i] = masked(ours[i], theirs[i])
			}
		}
	}
	return theirs
}
