package check

import (
	"context"
	"sync"

	"github.com/topospread/topospread/internal/model/fingerprint"
	"github.com/topospread/topospread/internal/model/pool"
)

// A Cache holds the evidence that has been gathered, by the fingerprint of all that it was gathered from.
// The zero value is empty. Any checkers may share one, also at the same time.
type Cache struct {
	lock    sync.Mutex
	entries map[fingerprint.Key]*cacheEntry
}

type cacheEntry struct {
	// lock is held while the evidence is gathered, so that the others who want it wait.
	lock     sync.Mutex
	evidence *evidence
}

func (c *Cache) entry(key fingerprint.Key) *cacheEntry {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.entries == nil {
		c.entries = map[fingerprint.Key]*cacheEntry{}
	}
	if c.entries[key] == nil {
		c.entries[key] = &cacheEntry{}
	}
	return c.entries[key]
}

// resetFingerprint is for a checker that is new, or a changed copy. The fingerprint is taken when it is first needed.
func (c *Checker) resetFingerprint() {
	c.fingerprint = sync.OnceValue(func() fingerprint.Key {
		return fingerprint.Of(struct {
			checker   *Checker
			nodePools []*pool.NodePool
		}{c, c.Inventory.NodePools})
	})
}

// cachedEvidence gathers the evidence only once for all workloads that differ in no more than their names.
func (s *scenario) cachedEvidence(ctx context.Context) evidence {
	world, hasFingerprint := s.start.Fingerprint()
	if !hasFingerprint {
		return s.gatherEvidence(ctx)
	}
	entry := s.checker.Cache.entry(fingerprint.Of(struct {
		checker, world fingerprint.Key
		scenario       *scenario
	}{s.checker.fingerprint(), world, s}))

	entry.lock.Lock()
	defer entry.lock.Unlock()
	if entry.evidence != nil {
		return *entry.evidence
	}
	found := s.gatherEvidence(ctx)
	if ctx.Err() == nil { // a search that was cut short must not answer a later call
		entry.evidence = &found
	}
	return found
}
