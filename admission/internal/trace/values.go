package trace

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/k8spolicy/pulumi-k8spolicy/admission/internal/unknown"
)

// location is where a value with unknown parts stands.
type location struct {
	trace    *Trace
	path     string
	unknowns *unknown.Tree
}

// reportRead reports that something unknown in the value was read.
func (p location) reportRead() {
	p.trace.Doubt(p.path + " " + p.unknowns.AnyWhy())
}

func (p location) field(name string) location {
	return location{p.trace, p.path + "." + name, p.unknowns.At(name)}
}

// watch returns a value that is equal to the given one, and reports reads of its unknown parts.
func (p location) watch(value ref.Val) ref.Val {
	if p.unknowns == nil {
		return value
	}
	if p.unknowns.Why() == "" {
		switch value := value.(type) {
		case traits.Mapper:
			return watchedMap{value, p}
		case traits.Lister:
			return p.watchList(value)
		}
	}
	p.reportRead()
	return value
}

type watchedMap struct {
	traits.Mapper
	location
}

func (m watchedMap) Find(key ref.Val) (ref.Val, bool) {
	value, found := m.Mapper.Find(key)
	name, _ := key.(types.String)
	if m.unknowns.At(string(name)) == nil {
		return value, found
	}
	return m.field(string(name)).watch(value), found
}

func (m watchedMap) Get(key ref.Val) ref.Val {
	if value, found := m.Find(key); found {
		return value
	}
	return m.Mapper.Get(key)
}

func (m watchedMap) Contains(key ref.Val) ref.Val {
	_, found := m.Find(key)
	return types.Bool(found)
}

func (m watchedMap) Size() ref.Val {
	m.readKeys()
	return m.Mapper.Size()
}

func (m watchedMap) Iterator() traits.Iterator {
	m.readKeys()
	return m.Mapper.Iterator()
}

// readKeys records a read of all the keys as unknown, if an unknown field may add a key.
func (m watchedMap) readKeys() {
	keys, open := m.unknowns.Keys()
	absent := slices.IndexFunc(keys, func(key string) bool { return m.Mapper.Contains(types.String(key)) != types.True })
	if absent >= 0 {
		m.field(keys[absent]).reportRead()
	} else if open {
		m.reportRead()
	}
}

func (m watchedMap) Equal(other ref.Val) ref.Val {
	if _, isMap := other.(traits.Mapper); isMap {
		m.reportRead()
	}
	return m.Mapper.Equal(other)
}

func (m watchedMap) ConvertToType(to ref.Type) ref.Val {
	if to == types.MapType {
		return m
	}
	return m.Mapper.ConvertToType(to)
}

func (m watchedMap) ConvertToNative(to reflect.Type) (any, error) {
	m.reportRead()
	return m.Mapper.ConvertToNative(to)
}

func (m watchedMap) Value() any {
	m.reportRead()
	return m.Mapper.Value()
}

// watchedList is a list of indices whose adapter looks each element up, so that CEL's own list code does every
// operation. Embedding only Lister hides Fold, which would hand out the indices.
type watchedList struct {
	traits.Lister
	location
	elements traits.Lister
}

type index int

func (p location) watchList(elements traits.Lister) ref.Val {
	indices := make([]index, elements.Size().(types.Int))
	for i := range indices {
		indices[i] = index(i)
	}
	list := &watchedList{location: p, elements: elements}
	list.Lister = types.NewDynamicList(list, indices)
	return list
}

func (l *watchedList) NativeToValue(native any) ref.Val {
	i, isIndex := native.(index)
	if !isIndex {
		return types.DefaultTypeAdapter.NativeToValue(native)
	}
	key := strconv.Itoa(int(i))
	return location{l.trace, l.path + "[" + key + "]", l.unknowns.At(key)}.watch(l.elements.Get(types.Int(i)))
}

func (l *watchedList) ConvertToNative(to reflect.Type) (any, error) {
	l.reportRead()
	return l.elements.ConvertToNative(to)
}

func (l *watchedList) Value() any {
	l.reportRead()
	return l.elements.Value()
}

// watchedVariables reports a variable's unknown inputs again on each read, since the variable is evaluated only once.
type watchedVariables struct {
	traits.Mapper
	trace *Trace
}

func (v watchedVariables) Find(key ref.Val) (ref.Val, bool) {
	value, found := v.Mapper.Find(key)
	name, _ := key.(types.String)
	v.trace.Doubt(v.trace.variables[string(name)]...)
	return value, found
}
