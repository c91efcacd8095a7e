package server

import (
	"context"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/k8spolicy/pulumi-k8spolicy/schema"
)

// Parameterize makes this instance serve a generated package in place of the built-in one.
func (s *Server) Parameterize(_ context.Context, request *pulumirpc.ParameterizeRequest) (*pulumirpc.ParameterizeResponse, error) {
	pkg, err := parameterized(request)
	if err != nil {
		return nil, err
	}
	if warning := pkg.NameWarning(); warning != "" && request.GetArgs() != nil {
		s.log(diag.Warning, "", warning)
	}
	s.pkg = func() (*schema.Package, error) { return pkg, nil }
	return &pulumirpc.ParameterizeResponse{Name: pkg.Name, Version: pkg.Version}, nil
}

func parameterized(request *pulumirpc.ParameterizeRequest) (*schema.Package, error) {
	if stored := request.GetValue(); stored != nil {
		return schema.FromParameter(stored.GetValue())
	}
	return schema.FromArgs(request.GetArgs().GetArgs())
}

// GetSchema returns the package's Pulumi schema.
func (s *Server) GetSchema(_ context.Context, request *pulumirpc.GetSchemaRequest) (*pulumirpc.GetSchemaResponse, error) {
	pkg, err := s.pkg()
	if err != nil {
		return nil, err
	}
	if name := request.GetSubpackageName(); name != "" && name != pkg.Name {
		return nil, fmt.Errorf("this provider serves the package %s, not %s", pkg.Name, name)
	}
	document, err := pkg.Schema()
	return &pulumirpc.GetSchemaResponse{Schema: string(document)}, err
}
