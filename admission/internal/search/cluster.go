package search

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"
	"k8s.io/utils/lru"

	"github.com/k8spolicy/pulumi-k8spolicy/admission"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/celflow"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/kinds"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/policyspec"
	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/store"
)

var (
	namespaceKind = schema.GroupKind{Kind: "Namespace"}

	// quiet keeps the server's code from logging about the invalid requests that are tried.
	quiet = klog.NewContext(context.Background(), klog.Logger{})
)

// Cluster judges requests among some objects. It is not safe for concurrent use.
type Cluster struct {
	*store.Store

	bindings    map[[2]string][]*store.Entry
	bound       map[*store.Entry][]*Policy
	expressions map[*store.Entry][]celflow.Expression
	programs    map[*store.Entry][]*program
	// consulted has what the default plugins read, by namespace. The cluster-scoped objects are under "".
	consulted map[string][]*store.Entry
	engines   map[string]*admission.Engine
	// validated has the answers of a cluster with no policy, since many searches try the same requests.
	validated map[string]admission.Result
	// recent has the latest answers of any engine, since several rules ask about each request that was found.
	recent *lru.Cache
}

type judged struct {
	engine  *admission.Engine
	request string
}

// NewCluster returns a cluster that must be closed.
func NewCluster(objects *store.Store) *Cluster {
	c := &Cluster{
		Store: objects, bound: map[*store.Entry][]*Policy{}, expressions: map[*store.Entry][]celflow.Expression{},
		programs: map[*store.Entry][]*program{}, consulted: map[string][]*store.Entry{},
		engines: map[string]*admission.Engine{}, validated: map[string]admission.Result{}, recent: lru.New(500),
	}
	for _, kind := range admission.ConsultedKinds() {
		for _, e := range c.OfKind(kind) {
			namespace := ""
			if c.Catalog.Versions(kind)[0].Namespaced {
				namespace = cmp.Or(e.Namespace, metav1.NamespaceDefault)
			}
			if kind != namespaceKind && !e.Patch {
				c.consulted[namespace] = append(c.consulted[namespace], e)
			}
		}
	}
	return c
}

// Close closes the engines.
func (c *Cluster) Close() {
	for _, engine := range c.engines {
		if engine != nil {
			engine.Close()
		}
	}
}

// Expressions parses the CEL of a policy, once.
func (c *Cluster) Expressions(policy *store.Entry, spec *policyspec.Policy) []celflow.Expression {
	if c.expressions[policy] == nil {
		c.expressions[policy] = celflow.Parse(spec.Expressions())
	}
	return c.expressions[policy]
}

// Judge returns what becomes of a request if only some policies are in force. The verdict is Unknown if the request or
// one of the objects that it needs cannot be used.
func (c *Cluster) Judge(r Request, policies ...*Policy) admission.Result {
	if engine := c.engine(r, policies); engine != nil {
		key := judged{engine, r.key()}
		if result, done := c.recent.Get(key); done {
			return result.(admission.Result)
		}
		if result, err := engine.Evaluate(quiet, r.forEngine()); err == nil {
			c.recent.Add(key, result)
			return result
		}
	}
	return admission.Result{Verdict: admission.Unknown}
}

// contextOf returns the objects that the server reads for a request when it has no policy.
func (c *Cluster) contextOf(r Request) (entries []*store.Entry) {
	if namespace := r.Namespace(); namespace != "" {
		entries = slices.Concat(c.Named(namespaceKind, namespace), c.consulted[namespace])
	}
	return slices.Concat(entries, c.consulted[""], c.definitionOf(r.Kind))
}

// engine returns one with no more objects than a request needs, so that it is quick to make and many can share it.
func (c *Cluster) engine(r Request, policies []*Policy) *admission.Engine {
	entries := c.contextOf(r)
	for _, p := range policies {
		entries = slices.Concat(entries, []*store.Entry{p.Entry, p.Binding}, p.Params, c.definitionOf(c.Catalog.Lookup(p.Spec.Params())))
	}
	var key strings.Builder
	for _, e := range entries {
		fmt.Fprintf(&key, "%p", e)
	}
	key.WriteString(encode(r.Given))
	engine, made := c.engines[key.String()]
	if !made {
		var objects []map[string]any
		for _, e := range entries {
			object := e.Object
			if e.Unknowns != nil {
				object, _ = e.Unknowns.Mark(copyOf(object)).(map[string]any)
			}
			objects = append(objects, object)
		}
		engine, _ = admission.New(admission.Config{Objects: append(objects, r.Given...)}) // Lint has rules for what is unusable.
		c.engines[key.String()] = engine
	}
	return engine
}

func (c *Cluster) definitionOf(kind *kinds.Kind) []*store.Entry {
	if kind == nil || kind.Custom == nil {
		return nil
	}
	return c.Named(kinds.DefinitionKind, kind.Plural+"."+kind.Group)
}

func encode(value any) string {
	text, _ := json.Marshal(value) // It is plain data.
	return string(text)
}

// validatedAnywhere has the latest answers that depend on no object of a cluster. The provider makes a cluster for each
// policy, and their searches try mostly the same requests.
var validatedAnywhere = lru.New(2000)

// validate returns the result of a request in a cluster with no policy.
func (c *Cluster) validate(r Request) admission.Result {
	key := r.key()
	if result, done := c.validated[key]; done {
		return result
	}
	if len(c.contextOf(r)) > 0 {
		c.validated[key] = c.Judge(r)
	} else if result, done := validatedAnywhere.Get(key); done {
		c.validated[key] = result.(admission.Result)
	} else {
		c.validated[key] = c.Judge(r)
		validatedAnywhere.Add(key, c.validated[key])
	}
	return c.validated[key]
}

// Valid reports whether a cluster with no policy would admit a request, and would have stored its old object.
func (c *Cluster) Valid(r Request) bool {
	return Admitted(c.validate(r)) && (r.OldObject == nil || Admitted(c.validate(r.Before())))
}

// Admitted reports whether a server surely admits a request.
func Admitted(result admission.Result) bool {
	return !result.Verdict.Graver(admission.Warn) && len(result.Invalid) == 0
}
