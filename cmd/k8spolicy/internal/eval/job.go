// Package eval is the work of `k8spolicy eval`: it reads policies, takes objects from files or from a cluster,
// has package admission judge them, and reports.
package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/rest"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/internal/manifest"
)

// Job is the command's flags.
type Job struct {
	// Policies, Objects and Old are paths. If Cluster is set, the objects come from there.
	Policies, Objects, Old []string
	Cluster                *rest.Config
	Expect                 string
	Operation              admission.Operation
	Namespace, User        string
	Groups                 []string

	Stdin io.Reader
	// Stderr takes warnings and progress.
	Stderr io.Writer
}

// Run judges the objects. Its error is unusable input.
func (j Job) Run(ctx context.Context) (*Report, error) {
	policies, err := j.readPolicies()
	expected, expectErr := readExpectations(j.Expect)
	if err := errors.Join(err, expectErr); err != nil {
		return nil, err
	}
	// Checking the policies takes about as long as compiling them, so it goes on beside the judging.
	var remarks []string
	var check errgroup.Group
	check.Go(func() (err error) {
		remarks, err = checkPolicies(policies)
		return err
	})
	var report *Report
	if j.Cluster == nil {
		report, err = j.judgeFiles(ctx, policies)
	} else if err = check.Wait(); err == nil {
		report, err = j.judgeCluster(ctx, policies)
	}
	if err := cmp.Or(check.Wait(), err); err != nil {
		return nil, err
	}
	j.warn(remarks, report)
	if j.Expect != "" {
		report.compare(expected)
	}
	return report, nil
}

func (j Job) warn(remarks []string, report *Report) {
	for _, entry := range report.entries {
		for _, path := range entry.Dropped {
			remarks = append(remarks, fmt.Sprintf("%s: unknown field %q, which policies do not see", at(entry.source, path), path))
		}
	}
	for _, remark := range remarks {
		fmt.Fprintln(j.Stderr, "warning:", remark)
	}
}

// user has the groups that a server adds when it authenticates.
func (j Job) user() user.Info {
	if j.User == "" {
		return nil
	}
	groups := slices.Clone(j.Groups)
	if namespace, _, err := serviceaccount.SplitUsername(j.User); err == nil && len(groups) == 0 {
		groups = serviceaccount.MakeGroupNames(namespace)
	}
	everyone := user.AllAuthenticated
	if j.User == user.Anonymous {
		everyone = user.AllUnauthenticated
	}
	if !slices.Contains(groups, everyone) {
		groups = append(groups, everyone)
	}
	return &user.DefaultInfo{Name: j.User, Groups: groups}
}

// request keeps, of an object and its stored form, what an operation has.
func (j Job) request(operation admission.Operation, object, old map[string]any) admission.Request {
	switch operation {
	case admission.Create:
		old = nil
	case admission.Delete:
		object = nil
	}
	return admission.Request{Operation: operation, Object: object, OldObject: old, User: j.user()}
}

// newEngine gives the faults of documents their places.
func newEngine(documents []manifest.Document, config admission.Config) (*admission.Engine, error) {
	for _, document := range documents {
		config.Objects = append(config.Objects, document.Object)
	}
	engine, err := admission.New(config)
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok {
		return engine, err
	}
	var placed []error
	for _, err := range joined.Unwrap() {
		placed = append(placed, place(err, documents))
	}
	return nil, errors.Join(placed...)
}

func place(err error, documents []manifest.Document) error {
	if fault, ok := errors.AsType[*admission.ObjectError](err); ok {
		return fmt.Errorf("%s: %w", at(documents[fault.Index], fault.Path), err)
	}
	return err
}

// at is the place of a field. An object from a cluster has none.
func at(document manifest.Document, path string) string {
	if document.File == "" {
		return "the cluster"
	}
	return fmt.Sprintf("%s:%d", document.File, document.LineOf(path))
}

// inParallel calls a function with each index below n, on every core, and joins the errors in order.
func inParallel(n int, do func(int) error) error {
	errs := make([]error, n)
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				errs[i] = do(i)
			}
		})
	}
	workers.Wait()
	return errors.Join(errs...)
}
