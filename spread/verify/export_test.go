package verify

import (
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/topospread/topospread/spread/sim"
)

// RunPlainly is Run without any merging of states that differ in names, and with room to finish.
func RunPlainly(c sim.Cluster, objects []runtime.Object, opts Options) (Result, error) {
	v, err := newVerifier(c, objects, opts)
	if err != nil {
		return Result{}, err
	}
	v.limits = limits{steps: 10_000_000, keepsNames: true}
	return v.run(), nil
}
