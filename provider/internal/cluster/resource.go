package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// Resource is one kind in the version that the server serves.
type Resource struct {
	APIVersion string
	Namespaced bool

	client    *Client
	prefix    string
	plural    string
	kind      string
	snapshots sync.Map // namespace → *snapshot
}

// Write says how to write an object.
type Write struct {
	Manager string
	Force   bool
	DryRun  bool
}

// Get returns the object with an ID, or nil if the server says that this object does not exist.
func (r *Resource) Get(ctx context.Context, id string) (value.Object, error) {
	obj, err := r.send(ctx, http.MethodGet, id, func(*rest.Request) {})
	if r.isMissing(err) {
		return nil, nil
	}
	return obj, err
}

// Apply sends an object by server-side apply.
func (r *Resource) Apply(ctx context.Context, obj value.Object, options Write) (value.Object, error) {
	return r.Patch(ctx, value.ID(obj), types.ApplyPatchType, obj, options)
}

// Patch sends any kind of patch.
func (r *Resource) Patch(ctx context.Context, id string, patchType types.PatchType, patch any, options Write) (value.Object, error) {
	body, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	body = escapeForYAML(body)
	return r.send(ctx, http.MethodPatch, id, func(request *rest.Request) {
		request.SetHeader("Content-Type", string(patchType)).Param("fieldManager", options.Manager).Body(body)
		if options.Force {
			request.Param("force", "true")
		}
		if options.DryRun {
			request.Param("dryRun", metav1.DryRunAll)
		}
	})
}

// Delete removes the object with this UID, and no other of the same name. It reports whether the object still exists,
// as one with finalizers does.
func (r *Resource) Delete(ctx context.Context, id, uid string, policy metav1.DeletionPropagation) (stillExists bool, err error) {
	body, err := json.Marshal(metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(uid), PropagationPolicy: &policy})
	if err != nil {
		return false, err
	}
	answer, err := r.send(ctx, http.MethodDelete, id, func(request *rest.Request) {
		request.SetHeader("Content-Type", "application/json").Body(body)
	})
	if r.isMissing(err) {
		return false, nil
	}
	if apierrors.IsConflict(err) {
		if successor, getErr := r.Get(ctx, id); getErr == nil && value.At[string](successor, "metadata", "uid") != uid {
			return false, nil
		}
	}
	return answer["kind"] != "Status", err
}

// Query selects objects. An empty namespace means all of them.
type Query struct {
	Namespace     string
	LabelSelector string
	FieldSelector string
	MetadataOnly  bool
}

// PageSize is how many objects one request lists.
const PageSize = 500

// Page returns up to limit objects, and the cursor of the next page if there is one.
func (r *Resource) Page(ctx context.Context, query Query, limit int64, cursor string) ([]value.Object, string, error) {
	var page struct {
		Metadata metav1.ListMeta `json:"metadata"`
		Items    []value.Object  `json:"items"`
	}
	err := r.client.do(ctx, http.MethodGet, &page, func(request *rest.Request) {
		request.AbsPath(r.prefix).NamespaceIfScoped(query.Namespace, query.Namespace != "").Resource(r.plural).
			Param("limit", strconv.FormatInt(limit, 10)).Param("continue", cursor).
			Param("labelSelector", query.LabelSelector).Param("fieldSelector", query.FieldSelector)
		if query.MetadataOnly {
			request.SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json")
		}
	})
	for _, item := range page.Items { // a list of a built-in kind leaves these out
		item["apiVersion"], item["kind"] = r.APIVersion, r.kind
	}
	return page.Items, page.Metadata.Continue, err
}

// All returns every match, across pages.
func (r *Resource) All(ctx context.Context, query Query) ([]value.Object, error) {
	var all []value.Object
	for cursor := ""; ; {
		page, next, err := r.Page(ctx, query, PageSize, cursor)
		if all = append(all, page...); err != nil || next == "" {
			return all, err
		}
		cursor = next
	}
}

func (r *Resource) send(ctx context.Context, verb, id string, build func(*rest.Request)) (value.Object, error) {
	namespace, name, hasNamespace := splitID(id)
	if hasNamespace != r.Namespaced || !isSegment(name) || hasNamespace && !isSegment(namespace) {
		return nil, fmt.Errorf("%q is not an ID of %s, which has the form %s", id, r.plural, map[bool]string{true: "namespace/name", false: "name"}[r.Namespaced])
	}
	var obj value.Object
	err := r.client.do(ctx, verb, &obj, func(request *rest.Request) {
		build(request.AbsPath(r.prefix).NamespaceIfScoped(namespace, r.Namespaced).Resource(r.plural).Name(name))
	})
	return obj, err
}

func splitID(id string) (namespace, name string, hasNamespace bool) {
	if namespace, name, hasNamespace = strings.Cut(id, "/"); !hasNamespace {
		return "", id, false
	}
	return namespace, name, true
}

func isSegment(text string) bool { return text != "" && len(rest.IsValidPathSegmentName(text)) == 0 }

// isMissing tells the server's 404 for one object from the 404 of a proxy, or of an API version that is not served.
func (r *Resource) isMissing(err error) bool { return missingKind(err) == r.plural }
