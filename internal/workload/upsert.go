package workload

import "slices"

// Upsert returns a new list in which each update stands in place of the entries with its identity, or else at the end.
func Upsert[T any, ID comparable](existing, updates []T, identity func(T) ID) []T {
	merged := make([]T, 0, len(existing)+len(updates))
	placed := make([]bool, len(updates))
	for _, entry := range existing {
		switch i := slices.IndexFunc(updates, func(u T) bool { return identity(u) == identity(entry) }); {
		case i < 0:
			merged = append(merged, entry)
		case !placed[i]:
			merged = append(merged, updates[i])
			placed[i] = true
		}
	}
	for i, update := range updates {
		if !placed[i] {
			merged = append(merged, update)
		}
	}
	return merged
}
