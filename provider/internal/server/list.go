package server

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"strings"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
	"github.com/k8spolicy/pulumi-k8spolicy/schema"
	"github.com/k8spolicy/pulumi-k8spolicy/schema/model"
)

// continuation is the server's cursor, and how much of the caller's limit is left. Zero is no limit.
type continuation struct {
	Cursor    string
	Remaining int64
}

// List streams one page of importable IDs.
func (s *Server) List(request *pulumirpc.ListRequest, stream grpc.ServerStreamingServer[pulumirpc.ListResponse]) error {
	pkg, err := s.pkg()
	if err != nil {
		return err
	}
	kind, variant, found := pkg.Resource(request.GetToken())
	if !found || variant == schema.List {
		return status.Errorf(codes.InvalidArgument, "the package %s has no listable resource type %s", pkg.Name, request.GetToken())
	}
	filter := revealed(request.GetQuery())
	if value.Contains[value.Unknown](filter) {
		return stream.Send(&pulumirpc.ListResponse{Response: &pulumirpc.ListResponse_Computed_{Computed: &pulumirpc.ListResponse_Computed{}}})
	}
	query, position, err := parseListing(kind, filter, request)
	if err != nil {
		return err
	}
	served, err := s.cluster.Resource(stream.Context(), kind)
	if err != nil {
		return err
	}
	size := cmp.Or(request.GetPageSize(), cluster.PageSize)
	page, cursor, err := served.Page(stream.Context(), query, min(size, cmp.Or(position.Remaining, size)), position.Cursor)
	if err != nil {
		return err
	}
	for _, obj := range page {
		result := &pulumirpc.ListResponse_Result{Id: value.ID(obj), Name: value.At[string](obj, "metadata", "name")}
		if err := stream.Send(&pulumirpc.ListResponse{Response: &pulumirpc.ListResponse_Result_{Result: result}}); err != nil {
			return err
		}
	}
	remaining := max(0, position.Remaining-int64(len(page)))
	if cursor == "" || position.Remaining > 0 && remaining == 0 {
		return nil
	}
	token, err := json.Marshal(continuation{cursor, remaining})
	if err != nil {
		return err
	}
	next := &pulumirpc.ListResponse_Continuation{ContinuationToken: base64.RawURLEncoding.EncodeToString(token)}
	return stream.Send(&pulumirpc.ListResponse{Response: &pulumirpc.ListResponse_Continuation_{Continuation: next}})
}

func parseListing(kind model.Kind, filter value.Object, request *pulumirpc.ListRequest) (cluster.Query, continuation, error) {
	query := cluster.Query{
		Namespace:     value.At[string](filter, "namespace"),
		LabelSelector: value.At[string](filter, "labelSelector"),
		FieldSelector: value.At[string](filter, "fieldSelector"),
		MetadataOnly:  true,
	}
	if name := value.At[string](filter, "name"); name != "" {
		query.FieldSelector = strings.TrimPrefix(query.FieldSelector+","+fields.OneTermEqualSelector("metadata.name", name).String(), ",")
	}
	position := continuation{Remaining: request.GetLimit()}
	if query.Namespace != "" && !kind.Namespaced {
		return query, position, status.Errorf(codes.InvalidArgument, "%s is cluster-scoped, so the query can have no namespace", kind.Name)
	}
	if request.GetLimit() < 0 || request.GetPageSize() < 0 {
		return query, position, status.Error(codes.InvalidArgument, "the limit and the page size cannot be negative")
	}
	if token := request.GetContinuationToken(); token != "" {
		if data, err := base64.RawURLEncoding.DecodeString(token); err != nil || json.Unmarshal(data, &position) != nil {
			return query, position, status.Error(codes.InvalidArgument, "the continuation token is not one of this provider's")
		}
	}
	return query, position, nil
}
