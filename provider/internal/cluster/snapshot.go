package cluster

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/k8spolicy/pulumi-k8spolicy/provider/internal/value"
)

const (
	// readsBeforeListing is how many objects of a kind and namespace are read one by one before a list pays off.
	readsBeforeListing = 16
	// snapshotMaxAge bounds how old an answer can be.
	snapshotMaxAge = 5 * time.Second
)

// snapshot is the first page of one kind's objects in one namespace.
type snapshot struct {
	reads   atomic.Int64
	listed  sync.Once
	taken   time.Time
	objects sync.Map // ID → value.Object
}

// GetForRefresh is [Resource.Get] for a refresh, which reads many objects and writes none. After a few reads it answers
// from one list. An object that the list lacks is still read by itself before it counts as deleted.
func (r *Resource) GetForRefresh(ctx context.Context, id string) (value.Object, error) {
	if obj := r.fromSnapshot(ctx, id); obj != nil {
		return obj, nil
	}
	return r.Get(ctx, id)
}

func (r *Resource) fromSnapshot(ctx context.Context, id string) value.Object {
	namespace, _, _ := splitID(id)
	found, _ := r.snapshots.LoadOrStore(namespace, &snapshot{})
	s := found.(*snapshot)
	if s.reads.Add(1) <= readsBeforeListing || r.client.wrote.Load() {
		return nil
	}
	s.listed.Do(func() {
		s.taken = time.Now()
		// A user who may not list reads each object, and so does one whose list failed.
		objects, _, _ := r.Page(ctx, Query{Namespace: namespace}, PageSize, "")
		for _, obj := range objects {
			s.objects.Store(value.ID(obj), obj)
		}
	})
	// Callers change what they get, so each object is handed out once.
	obj, listed := s.objects.LoadAndDelete(id)
	if !listed || time.Since(s.taken) > snapshotMaxAge || r.client.wrote.Load() {
		return nil
	}
	return obj.(value.Object)
}
