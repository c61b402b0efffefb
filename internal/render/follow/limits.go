package follow

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/topospread/topospread/internal/render"
)

// The limits of one run. Real repositories have chains of up to five releases, and a few thousand releases in all.
const (
	maxDepth      = 64
	maxBuilds     = 20_000
	maxOutputSize = 1 << 30
)

var (
	errTooDeep = fmt.Errorf("it is at the end of a chain of more than the limit of %d releases", maxDepth)
	errTooMany = fmt.Errorf("it is among more than the limit of %d builds; judge one cluster at a time", maxBuilds)
	errTooMuch = fmt.Errorf("the output of all builds is larger than the limit of %d GiB; judge one cluster at a time",
		maxOutputSize>>30)
)

// A releaseKey stands for a release in a cluster.
type releaseKey struct {
	scope  string
	digest [sha256.Size]byte
}

// isRepeat reports whether another build has already put the same release into the cluster, where the two are one
// object. It is false for a release that leads back to itself, which is reported as a cycle.
func (f *follower) isRepeat(b *render.Build, o render.Resource) bool {
	text := o.Node.With("metadata", o.Node.Get("metadata").Only("name", "namespace")).AppendJSON(nil)
	key := releaseKey{scopeOf(b.Cluster, b.Root), sha256.Sum256(text)}
	isRepeat := f.seen[key]
	f.seen[key] = true
	return isRepeat && !slices.ContainsFunc(b.Chain(), func(link *render.Build) bool {
		return link.Declared != nil && render.Same(link.Declared.Object, o.Object)
	})
}

// withinCount returns a wave, or if that would be past the limit, one failed build that stands for all the rest.
func (f *follower) withinCount(wave []*render.Build) []*render.Build {
	if len(wave) == 0 || len(f.builds)+len(wave) <= maxBuilds {
		return wave
	}
	f.waiting = nil
	wave[0].Renderer = render.Failed{Name: wave[0].String(), Err: errTooMany}
	return wave[:1]
}

func (f *follower) renderWithinLimits(ctx context.Context, b *render.Build, s *render.Session) (render.Output, error) {
	switch {
	case ctx.Err() != nil:
		return render.Output{}, context.Cause(ctx)
	case f.outputSize.Load() > maxOutputSize:
		return render.Output{}, errTooMuch
	}
	out, err := b.Render(ctx, s)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	f.outputSize.Add(int64(len(out.Text)))
	return out, err
}
