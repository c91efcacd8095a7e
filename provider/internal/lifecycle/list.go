package lifecycle

import (
	"cmp"
	"context"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/cluster"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/diff"
	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

// List returns the behaviour of a resource that holds a set of objects, each of which behaves as item says.
func List(op *Operation, item func(*Operation) Resource) Resource { return list{op, item} }

type list struct {
	*Operation
	item func(*Operation) Resource
}

func (l list) Create(ctx context.Context, inputs value.Object) (*State, error) {
	state, err := l.Update(ctx, &State{ID: l.Owner, Record: Record{Manager: l.newInstance()}}, inputs)
	if err != nil && (state == nil || len(state.Items) == 0) {
		return nil, err
	}
	return state, err
}

// Update writes every item before it prunes any, and prunes nothing after a failure.
func (l list) Update(ctx context.Context, old *State, inputs value.Object) (*State, error) {
	l = l.of(old)
	wanted, tracked := value.At[[]any](inputs, "items"), l.tracked(old)
	if _, unknown := inputs["items"].(value.Unknown); unknown || slices.Contains(wanted, any(value.Unknown{})) {
		return &State{ID: old.ID, Live: inputs}, nil
	}
	previous := byID(tracked)
	written, err := each(len(wanted), func(i int) (*State, error) {
		item := wanted[i].(value.Object)
		if before := previous[value.ID(item)]; before != nil {
			state, err := l.at(i).Update(ctx, before, item)
			if state != nil {
				state.Unfinished = err != nil
			}
			return cmp.Or(state, before), itemError(before.ID, err)
		}
		state, err := l.at(i).Create(ctx, item)
		return state, itemError(value.ID(item), err)
	})
	kept := byID(written)
	dropped := slices.DeleteFunc(tracked, func(item *State) bool { return kept[item.ID] != nil })
	if l.Preview {
		l.warnOfPruning(wanted, dropped)
		dropped = nil
	} else if err == nil {
		dropped, err = l.prune(ctx, dropped)
	}
	return l.assemble(old.ID, inputs, slices.Concat(written, dropped)), err
}

// warnOfPruning names the items that the update will delete, which a diff by position does not.
func (l list) warnOfPruning(wanted []any, dropped []*State) {
	for _, item := range dropped {
		if !slices.ContainsFunc(wanted, func(entry any) bool { return value.ID(entry) == item.ID || value.ID(entry) == "" }) {
			l.Warn("the item %q will be deleted, unless another resource imports it. protect and retainOnDelete do not cover a List's items", item.ID)
		}
	}
}

func (l list) Outdated(old *State) bool {
	return slices.ContainsFunc(l.tracked(old), func(item *State) bool { return item.Unfinished || l.at(0).Outdated(item) })
}

// prune returns the items that could not be deleted.
func (l list) prune(ctx context.Context, items []*State) ([]*State, error) {
	return each(len(items), func(i int) (*State, error) {
		if err := l.at(i).Delete(ctx, items[i]); err != nil {
			return items[i], itemError(items[i].ID, err)
		}
		return nil, nil
	})
}

func (l list) Delete(ctx context.Context, old *State) error {
	l = l.of(old)
	_, err := l.prune(ctx, l.withUntrackedItems(ctx, l.tracked(old)))
	return err
}

func (l list) Refresh(ctx context.Context, old *State) (*State, error) {
	if len(old.Inputs) == 0 { // read by get
		state, err := l.Lookup(ctx, old.ID)
		if state != nil {
			state.Inputs = nil
		}
		return state, err
	}
	l = l.of(old)
	tracked := l.withUntrackedItems(ctx, l.tracked(old))
	items, err := each(len(tracked), func(i int) (*State, error) {
		state, err := l.at(i).Refresh(ctx, tracked[i])
		return state, itemError(tracked[i].ID, err)
	})
	if err != nil {
		return nil, err
	}
	state := l.assemble(old.ID, withItems(old.Inputs, items), items)
	state.Unfinished = old.Unfinished
	return state, nil
}

// Lookup takes a label selector, or "*", and looks in every namespace.
func (l list) Lookup(ctx context.Context, selector string) (*State, error) {
	t, err := l.target(ctx)
	if err != nil {
		return nil, err
	}
	query := cluster.Query{LabelSelector: selector}
	if selector == "*" {
		query.LabelSelector = ""
	}
	matches, err := t.All(ctx, query)
	if err != nil {
		return nil, err
	}
	items, err := each(len(matches), func(i int) (*State, error) {
		return l.imported(t.inbound(matches[i])), nil
	})
	if err != nil {
		return nil, err
	}
	return l.assemble(selector, withItems(l.header(), items), items), nil
}

func (l list) Diff(old *State, inputs value.Object) []diff.Change {
	if _, unknown := inputs["items"].(value.Unknown); unknown {
		return []diff.Change{{Path: resource.PropertyPath{"items"}, Kind: pulumirpc.PropertyDiff_UPDATE}}
	}
	var changes []diff.Change
	tracked := l.tracked(old)
	remaining := byID(tracked)
	for i, item := range value.At[[]any](inputs, "items") {
		before := remaining[value.ID(item)]
		if before == nil {
			changes = append(changes, diff.Change{Path: resource.PropertyPath{"items", i}, Kind: pulumirpc.PropertyDiff_ADD})
			continue
		}
		delete(remaining, before.ID)
		for _, change := range l.at(i).Diff(before, item.(value.Object)) {
			change.Path = append(resource.PropertyPath{"items", i}, change.Path...)
			changes = append(changes, change)
		}
	}
	for i, item := range tracked {
		if remaining[item.ID] != nil {
			changes = append(changes, diff.Change{Path: resource.PropertyPath{"items", i}, Kind: pulumirpc.PropertyDiff_DELETE})
		}
	}
	return changes
}
