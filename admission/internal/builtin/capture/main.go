// Command capture writes the snapshot that package builtin embeds.
//
//	capture PROGRAMS FILE
//
// PROGRAMS is a folder that holds etcd and kube-apiserver.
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

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/openapi"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/builtin"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/controlplane"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: capture PROGRAMS FILE")
	}
	server, err := controlplane.Start(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	snapshot, err := capture(discovery.NewDiscoveryClientForConfigOrDie(server.Config))
	if err = errors.Join(err, server.Stop()); err != nil {
		log.Fatal(err)
	}
	if err := write(snapshot, os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func capture(client discovery.DiscoveryInterface) (*builtin.Snapshot, error) {
	_, lists, err := client.ServerGroupsAndResources()
	if err != nil {
		return nil, err
	}
	documents, err := client.OpenAPIV3().Paths()
	if err != nil {
		return nil, err
	}
	snapshot := &builtin.Snapshot{Definitions: map[string]json.RawMessage{}}
	for _, list := range lists {
		document := cmp.Or(documents["apis/"+list.GroupVersion], documents["api/"+list.GroupVersion])
		if document == nil {
			return nil, fmt.Errorf("the server has no OpenAPI document for %s", list.GroupVersion)
		}
		names, err := addDefinitions(snapshot, document)
		if err != nil {
			return nil, err
		}
		for _, r := range list.APIResources {
			if gvk := schema.FromAPIVersionAndKind(list.GroupVersion, r.Kind); !strings.Contains(r.Name, "/") {
				snapshot.Resources = append(snapshot.Resources,
					builtin.Resource{GroupVersionKind: gvk, Plural: r.Name, Namespaced: r.Namespaced, Definition: names[gvk]})
			}
		}
	}
	slices.SortFunc(snapshot.Resources, func(a, b builtin.Resource) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), version.CompareKubeAwareVersionStrings(b.Version, a.Version), cmp.Compare(a.Kind, b.Kind))
	})
	return snapshot, nil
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
