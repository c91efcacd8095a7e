package provider_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/k8spolicy/pulumi-k8spolicy/tests/internal/harness"
)

func TestProtocolOutsideAnUpdate(t *testing.T) {
	t.Parallel()
	cluster := harness.Shared(t)
	proxy := harness.NewProxy(t, cluster)
	plugin := harness.StartPlugin(t, harness.Binary(t, "pulumi-resource-k8spolicy"), proxy.Kubeconfig)

	served, err := plugin.GetSchema(t.Context(), &pulumirpc.GetSchemaRequest{})
	require.NoError(t, err)
	committed := harness.Read(t, harness.Path("schema", "schema.json"))
	require.True(t, committed == served.GetSchema(), "GetSchema differs from schema/schema.json")
	plugin.SetUp(t, nil)
	require.Empty(t, proxy.Requests())

	for i := range 5 {
		cluster.Apply(t, "chart", harness.Object(t, budget("v1", fmt.Sprintf("listed-%d, namespace: default, labels: {listed: 'yes'}", i), "minAvailable: 1")))
	}
	listAll := func(query map[string]any, limit int64) (pages [][]string) {
		request := &pulumirpc.ListRequest{Token: "k8spolicy:policy/v1beta1:PodDisruptionBudget", Query: harness.Struct(t, query), Limit: limit, PageSize: 2}
		for more := true; more; more = request.ContinuationToken != "" {
			stream, err := plugin.List(t.Context(), request)
			require.NoError(t, err)
			var page []string
			request.ContinuationToken = ""
			for response, err := stream.Recv(); !errors.Is(err, io.EOF); response, err = stream.Recv() {
				require.NoError(t, err)
				if result := response.GetResult(); result != nil {
					page = append(page, result.GetId())
				}
				request.ContinuationToken = response.GetContinuation().GetContinuationToken()
			}
			pages = append(pages, page)
		}
		return pages
	}
	require.Equal(t, [][]string{{"default/listed-0", "default/listed-1"}, {"default/listed-2"}}, listAll(map[string]any{"labelSelector": "listed=yes"}, 3))
	require.Len(t, slices.Concat(listAll(map[string]any{"labelSelector": "listed=yes"}, 0)...), 5)
	require.Equal(t, [][]string{{"default/listed-4"}}, listAll(map[string]any{"namespace": "default", "name": "listed-4"}, 0))

	for range 2 {
		_, err = plugin.Cancel(t.Context(), &emptypb.Empty{})
		require.NoError(t, err)
	}
}
