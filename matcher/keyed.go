package matcher

// fewKeys is how many keys are quicker to compare one by one than to hash.
const fewKeys = 4

// keyed is a map that keeps its insertion order and costs little while it is
// small, as nearly all of a table's maps are. The zero value is empty.
type keyed[K comparable, V any] struct {
	items    []item[K, V]
	position map[K]int32 // nil up to fewKeys
}

type item[K comparable, V any] struct {
	key   K
	value V
}

// find returns nil for an absent key.
func (k *keyed[K, V]) find(key K) *V {
	if k.position != nil {
		if i, ok := k.position[key]; ok {
			return &k.items[i].value
		}
		return nil
	}
	for i := range k.items {
		if k.items[i].key == key {
			return &k.items[i].value
		}
	}
	return nil
}

// slot finds a key's value or adds a zero one. The pointer is good until the
// next addition.
func (k *keyed[K, V]) slot(key K) *V {
	if value := k.find(key); value != nil {
		return value
	}
	k.items = append(k.items, item[K, V]{key: key})
	if len(k.items) > fewKeys {
		if k.position == nil {
			k.position = make(map[K]int32, cap(k.items))
		}
		for i := len(k.position); i < len(k.items); i++ {
			k.position[k.items[i].key] = int32(i)
		}
	}
	return &k.items[len(k.items)-1].value
}
