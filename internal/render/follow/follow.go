// Package follow finds the charts, kustomizations and releases among some files, and follows each to what it deploys,
// and to what that deploys in turn.
package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/topospread/topospread/internal/render"
	"github.com/topospread/topospread/internal/render/argocd"
	"github.com/topospread/topospread/internal/render/flux"
)

// ErrExcluded is the error of a release that the request leaves out.
var ErrExcluded = errors.New("it is excluded")

// A pending release has yet to be built. root is where its chain begins, and cluster is the one that it is applied to.
type pending struct {
	render.Resource
	root, cluster string
}

// A follower runs builds in waves. Each wave has the releases whose references are known by then.
type follower struct {
	Request
	session *render.Session
	index   *index
	// roots are those that have not been started yet.
	roots   []Root
	builds  []*render.Build
	waiting []pending
	// piecesByRoot remembers the results of likelyPieces.
	piecesByRoot render.Memo[string, []string]
	// seen has the releases that have been taken up.
	seen map[releaseKey]bool
	// outputSize is that of all the builds so far.
	outputSize atomic.Int64
	// shareDone is the progress that was last reported.
	shareDone float64
}

// run renders some builds, and then all that follows from them and from the waiting releases.
func (f *follower) run(ctx context.Context, wave []*render.Build) {
	for len(wave)+len(f.waiting) > 0 {
		f.render(ctx, wave)
		letLastSourceWin(wave)
		for _, b := range wave {
			if !f.takeAsBootstrap(b) {
				f.takeUp(b)
				f.builds = append(f.builds, f.asReported(b))
			}
		}
		wave = f.withinCount(f.nextWave())
	}
}

func (f *follower) render(ctx context.Context, wave []*render.Build) {
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	var reporting sync.Mutex
	left := len(wave)
	for _, b := range wave {
		session := f.sessionFor(b.Cluster)
		workers.Go(func() error {
			f.renderIfNeeded(ctx, b, session)
			reporting.Lock()
			defer reporting.Unlock()
			f.advance(left)
			left--
			return nil
		})
	}
	_ = workers.Wait() // each build keeps its own error
}

// advance reports the progress after one build of a wave. Any build can bring more to light, so the total is never
// known. Each takes its share of what is left, with which the figure only grows.
func (f *follower) advance(leftInWave int) {
	const unforeseen = 10
	f.shareDone += (1 - f.shareDone) / float64(leftInWave+len(f.waiting)+len(f.roots)+unforeseen)
	if f.Progress != nil {
		f.Progress(f.shareDone)
	}
}

func (f *follower) sessionFor(cluster string) *render.Session {
	session := *f.session
	session.APIs = slices.Concat(session.APIs, f.index.apisIn(cluster))
	session.Given = f.givenFor(cluster)
	return &session
}

func (f *follower) givenFor(cluster string) render.Given {
	return f.Given.With(f.GivenByCluster[cluster])
}

func (f *follower) lookupFor(release pending, triesFiles bool) lookup {
	return lookup{f.index, release, f.givenFor(release.cluster).Objects, triesFiles}
}

// letLastSourceWin takes out of each source of an Application the objects that a later one has too.
func letLastSourceWin(builds []*render.Build) {
	for i, b := range builds {
		if b.Declared == nil || !argocd.IsApplication(*b.Declared) {
			continue
		}
		for _, later := range builds[i+1:] {
			if later.Declared == nil || later.Declared.Node != b.Declared.Node {
				break
			}
			b.GiveWayTo(later)
		}
	}
}

// takeUp enters the objects of a build in the index, and its releases among those that wait.
func (f *follower) takeUp(b *render.Build) {
	f.index.addAPIs(b.Cluster, b.DefinedAPIs...)
	if !isWorthIndexing(b.Text) && (b.Declared == nil || !flux.IsKustomization(*b.Declared)) {
		return
	}
	releases := releasesAmong(b.Objects(), b.Declared == nil)
	if b.Declared == nil && slices.ContainsFunc(releases, flux.IsKustomization) {
		b.Cluster = cmp.Or(b.Cluster, f.ClusterNamedAfter(b.Root))
	}
	for _, o := range b.Objects() {
		f.index.add(b, o)
	}
	for _, o := range releases {
		// Flux and Argo CD commonly manage themselves.
		if isItself := b.Declared != nil && render.Same(b.Declared.Object, o.Object); !isItself && !f.isRepeat(b, o) {
			f.waiting = append(f.waiting, pending{o, b.Root, b.Cluster})
		}
	}
}

// nextWave returns the builds of the waiting releases whose references have all been built. If there are none, it gives
// up waiting, and takes the releases with what the files have for them.
func (f *follower) nextWave() []*render.Build {
	for _, givesUp := range []bool{false, true} {
		for _, comesLast := range []bool{false, true} {
			if wave := f.takeWaiting(comesLast, givesUp); len(wave) > 0 {
				return wave
			}
		}
	}
	return nil
}

func (f *follower) takeWaiting(comesLast, givesUp bool) (wave []*render.Build) {
	f.waiting = slices.DeleteFunc(f.waiting, func(release pending) bool {
		if toolOf(release.Resource).comesLast != comesLast {
			return false
		}
		targets, isWaiting := f.targetsOf(release, f.lookupFor(release, givesUp))
		if isWaiting && !givesUp {
			return false
		}
		for _, target := range targets {
			wave = append(wave, release.build(target))
		}
		return true
	})
	return wave
}

func (f *follower) targetsOf(release pending, lookup render.Lookup) (targets []render.Target, isWaiting bool) {
	if file, _ := release.Place("", false); f.IsExcluded != nil && f.IsExcluded(file) {
		excluded := render.Failed{Name: "the " + release.Kind + " " + release.Name(), Err: ErrExcluded}
		return []render.Target{{Renderer: excluded}}, false
	}
	session := *f.session
	session.Given = f.givenFor(release.cluster)
	return toolOf(release.Resource).targets(release.Resource, &session, lookup)
}

func (p pending) build(target render.Target) *render.Build {
	b := &render.Build{
		Renderer: target.Renderer, Declared: &p.Resource, Root: p.root, Cluster: cmp.Or(target.Cluster, p.cluster),
		IsElsewhere: target.Cluster != "" || p.Build != nil && p.Build.IsElsewhere,
	}
	if err := faultInChain(b); err != nil {
		b.Renderer = render.Failed{Name: b.String(), Err: err}
	}
	return b
}

// faultInChain returns an error for a build whose chain is too long, or has its release a second time.
func faultInChain(b *render.Build) error {
	chain := b.Chain()
	if len(chain) > maxDepth {
		return errTooDeep
	}
	names := []string{b.String()}
	for _, link := range chain[1:] {
		names = slices.Insert(names, 0, link.String())
		if link.Declared != nil && link.Cluster == b.Cluster && render.Same(link.Declared.Object, b.Declared.Object) {
			return fmt.Errorf("it is in a cycle: %s", strings.Join(names, " deploys "))
		}
	}
	return nil
}

// renderAgainWithLaterAPIs is for the charts that have asked for an API before the build with its CRD was done.
// Outside any cluster, the CRDs of the files count too.
func (f *follower) renderAgainWithLaterAPIs(ctx context.Context) {
	if slices.ContainsFunc(f.builds, func(b *render.Build) bool { return b.Cluster == "" && len(b.MissedAPIs) > 0 }) {
		for _, o := range f.index.inFilesWith("CustomResourceDefinition") {
			f.index.addAPIs("", o.DefinedAPIs()...)
		}
	}
	var wave []*render.Build
	var places []int
	for i, b := range f.builds {
		if slices.ContainsFunc(b.MissedAPIs, func(api string) bool { return f.index.apis[b.Cluster][api] }) {
			wave, places = append(wave, anew(b)), append(places, i)
		}
	}
	if len(wave) == 0 {
		return
	}
	f.render(ctx, wave)
	for i, b := range wave {
		f.takeUp(b)
		f.builds[places[i]] = f.asReported(b)
	}
	letLastSourceWin(f.builds)
	f.run(ctx, nil)
}

// anew returns a build as it was before it was rendered.
func anew(b *render.Build) *render.Build {
	return &render.Build{
		Renderer: b.Renderer, Declared: b.Declared, Root: b.Root, Cluster: b.Cluster, IsElsewhere: b.IsElsewhere,
	}
}
