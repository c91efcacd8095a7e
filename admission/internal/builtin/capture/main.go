// Command capture writes the snapshot that package builtin embeds.
//
//	capture FILE PROGRAMS...
//
// PROGRAMS is a folder that holds etcd and kube-apiserver. Give the newest release last.
package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/openapi"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/builtin"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/controlplane"
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: capture FILE PROGRAMS...")
	}
	snapshot := &builtin.Snapshot{Definitions: map[string]json.RawMessage{}}
	for _, programs := range os.Args[2:] {
		server, err := controlplane.Start(programs, "feature-gates=AllAlpha=true,AllBeta=true")
		if err != nil {
			log.Fatal(err)
		}
		err = capture(snapshot, discovery.NewDiscoveryClientForConfigOrDie(server.Config))
		if err = errors.Join(err, server.Stop()); err != nil {
			log.Fatal(err)
		}
	}
	slices.SortFunc(snapshot.Resources, func(a, b builtin.Resource) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), version.CompareKubeAwareVersionStrings(b.Version, a.Version), cmp.Compare(a.Kind, b.Kind))
	})
	if err := write(snapshot, os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

// capture adds a server's kinds to the snapshot, in place of any that it has already.
func capture(snapshot *builtin.Snapshot, client discovery.DiscoveryInterface) error {
	_, lists, err := client.ServerGroupsAndResources()
	if err != nil {
		return err
	}
	documents, err := client.OpenAPIV3().Paths()
	if err != nil {
		return err
	}
	for _, list := range lists {
		document := cmp.Or(documents["apis/"+list.GroupVersion], documents["api/"+list.GroupVersion])
		if document == nil {
			return fmt.Errorf("the server has no OpenAPI document for %s", list.GroupVersion)
		}
		names, err := addDefinitions(snapshot, document)
		if err != nil {
			return err
		}
		for _, r := range list.APIResources {
			if gvk := kindOf(list, r); !strings.Contains(r.Name, "/") {
				others := slices.DeleteFunc(snapshot.Resources, func(known builtin.Resource) bool { return known.GroupVersionKind == gvk })
				snapshot.Resources = append(others, builtin.Resource{
					GroupVersionKind: gvk, Plural: r.Name, Namespaced: r.Namespaced, Definition: names[gvk],
					Subresources: subresourcesOf(r.Name, list, names),
				})
			}
		}
	}
	return nil
}

func kindOf(list *metav1.APIResourceList, r metav1.APIResource) schema.GroupVersionKind {
	if r.Version != "" {
		return schema.GroupVersionKind{Group: r.Group, Version: r.Version, Kind: r.Kind}
	}
	return schema.FromAPIVersionAndKind(list.GroupVersion, r.Kind)
}

func subresourcesOf(parent string, list *metav1.APIResourceList, names map[schema.GroupVersionKind]string) []builtin.Subresource {
	var subresources []builtin.Subresource
	for _, r := range list.APIResources {
		name, isSubresource := strings.CutPrefix(r.Name, parent+"/")
		subresource := builtin.Subresource{Name: name, Body: kindOf(list, r), Definition: names[kindOf(list, r)]}
		switch {
		case !isSubresource:
			continue
		case strings.HasSuffix(r.Kind, "Options"): // Discovery has no verb for CONNECT.
			subresource.Operation = admission.Connect
		case slices.Contains(r.Verbs, "update"):
			subresource.Operation = admission.Update
		case slices.Contains(r.Verbs, "create"):
			subresource.Operation = admission.Create
		default:
			continue
		}
		subresources = append(subresources, subresource)
	}
	return subresources
}

// addDefinitions adds a document's schemas to the snapshot, and returns the name of each kind's schema.
func addDefinitions(snapshot *builtin.Snapshot, document openapi.GroupVersion) (map[schema.GroupVersionKind]string, error) {
	data, err := document.Schema(runtime.ContentTypeJSON)
	if err != nil {
		return nil, err
	}
	var parsed struct {
		Components struct{ Schemas map[string]map[string]any }
	}
	if err := json.Unmarshal(data, &parsed); err != nil {
		return nil, err
	}
	names := map[schema.GroupVersionKind]string{}
	for name, definition := range parsed.Components.Schemas {
		dropDescriptions(definition)
		if snapshot.Definitions[name], err = json.Marshal(definition); err != nil {
			return nil, err
		}
		var marked struct {
			Kinds []schema.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
		}
		if err := json.Unmarshal(snapshot.Definitions[name], &marked); err != nil {
			return nil, err
		}
		for _, gvk := range marked.Kinds {
			names[gvk] = name
		}
	}
	return names, nil
}

// dropDescriptions keeps a property that is called "description": that one is a map.
func dropDescriptions(node map[string]any) {
	if _, isText := node["description"].(string); isText {
		delete(node, "description")
	}
	for _, child := range node {
		if inner, ok := child.(map[string]any); ok {
			dropDescriptions(inner)
		}
	}
}

func write(snapshot *builtin.Snapshot, path string) error {
	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	if err := errors.Join(json.NewEncoder(compressor).Encode(snapshot), compressor.Close()); err != nil {
		return err
	}
	return os.WriteFile(path, out.Bytes(), 0o644)
}
