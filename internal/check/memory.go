package check

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"
)

// A Cache holds answers.
type Cache struct{ answers sync.Map }

func (c *Checker) recall() {
	if c.Cache == nil || c.Pools.HasNodePools() {
		return
	}
	answers := &c.Cache.answers
	// All that an answer rests on, beside its workload.
	hash := sha256.New()
	encoder := json.NewEncoder(hash)
	_, _ = fmt.Fprintln(hash, c.Depth, c.DomainKey, c.KubeVersion, c.WantsDetail, c.isAutoscaled, c.occupied,
		c.Inventory.Devices)
	_ = encoder.Encode(c.profiles) // API types always encode
	for i := 0; c.HasNodes() && i < c.nodes.Len(); i++ {
		_ = encoder.Encode(c.nodes.At(i))
	}
	_, _ = fmt.Fprintln(hash, c.room.demands())
	c.answers, c.cluster = answers, string(hash.Sum(nil))
}
