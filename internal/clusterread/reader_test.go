package clusterread

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// A real server compacts its history only after minutes, and gives no managed cluster's version.
func readerOf(t *testing.T, answer func(*http.Request) (status int, body string)) *Reader {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, body := answer(r)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	reader, err := New(&rest.Config{Host: server.URL})
	require.NoError(t, err)
	return reader
}

func TestAListOutlastsAnExpiredPageToken(t *testing.T) {
	const (
		page    = `{"apiVersion": "v1", "kind": "PodList", "metadata": {"continue": %q}, "items": [{"metadata": {"name": %q}}]}`
		expired = `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Expired", "code": 410, "metadata": {"continue": %q}}`
	)
	pods := Resource{GroupVersionResource: schema.GroupVersionResource{Version: "v1", Resource: "pods"}, Kind: "Pod", Namespaced: true}
	for _, query := range []Query{{}, {OnlyMetadata: true}} {
		offered := "fresh"
		reader := readerOf(t, func(r *http.Request) (int, string) {
			switch r.URL.Query().Get("continue") {
			case "":
				return http.StatusOK, fmt.Sprintf(page, "stale", "a")
			case "stale":
				return http.StatusGone, fmt.Sprintf(expired, offered)
			}
			return http.StatusOK, fmt.Sprintf(page, "", "b")
		})
		objects, err := reader.List(t.Context(), pods, query)
		require.NoError(t, err)
		require.Len(t, objects, 2)
		assert.Equal(t, map[string]any{"apiVersion": "v1", "kind": "Pod", "metadata": map[string]any{"name": "b"}}, objects[1])

		offered = "stale"
		objects, err = reader.List(t.Context(), pods, query)
		assert.Error(t, err, "a token that expires again must not be tried for ever")
		assert.Empty(t, objects)
	}
}

func TestVersion(t *testing.T) {
	for body, want := range map[string]string{
		`{"major": "1", "minor": "31+"}`:                                               "1.31",
		`{"major": "1", "minor": "35", "emulationMajor": "1", "emulationMinor": "34"}`: "1.34",
	} {
		got, err := readerOf(t, func(*http.Request) (int, string) { return http.StatusOK, body }).Version(t.Context())
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}
