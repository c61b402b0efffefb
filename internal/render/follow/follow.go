// Package follow finds the charts, kustomizations and releases among some files, and follows each to what it deploys,
// and to what that deploys in turn.
package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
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

// A task is an object that has yet to be followed.
type task struct {
	render.Resource
	root, cluster string
}

// A follower runs builds in waves, each of those whose references are known by then.
type follower struct {
	Request
	session *render.Session
	index   *index
	builds  []*render.Build
	waiting []task
	// followed has the releases that have been taken up, by their cluster and their text.
	followed map[followed]bool
	// outputSize is that of all the builds so far.
	outputSize atomic.Int64
}

// run renders some builds, and then all that follows from them and from the waiting tasks.
func (f *follower) run(ctx context.Context, wave []*render.Build) {
	for len(wave)+len(f.waiting) > 0 && ctx.Err() == nil {
		f.render(ctx, wave)
		letLastSourceWin(wave)
		for _, b := range wave {
			f.add(b)
		}
		wave = f.withinCount(f.nextWave())
	}
}

func (f *follower) render(ctx context.Context, wave []*render.Build) {
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	var reporting sync.Mutex
	done := len(f.builds)
	for _, b := range wave {
		session := *f.session
		session.APIs = slices.Concat(session.APIs, f.index.apisIn(b.Cluster))
		workers.Go(func() error {
			b.Output, b.Err = f.renderWithinLimits(ctx, b, &session)
			if b.Err != nil {
				b.Text, b.Err = nil, b.WithoutSecrets(b.Err)
			} else if isWorthIndexing(b.Text) {
				b.Objects() // parsed here, on all cores
			}
			reporting.Lock()
			defer reporting.Unlock()
			done++
			f.Progress(float64(done) / float64(len(f.builds)+len(wave)+len(f.waiting)))
			return nil
		})
	}
	_ = workers.Wait() // each build keeps its own error
}

// letLastSourceWin takes out of each source of an Application the objects that a later one has too.
func letLastSourceWin(wave []*render.Build) {
	for i, b := range wave {
		for _, later := range wave[i+1:] {
			if b.Declared == nil || later.Declared == nil || later.Declared.Node != b.Declared.Node {
				break
			}
			if argocd.IsApplication(*b.Declared) {
				b.GiveWayTo(later)
			}
		}
	}
}

func (f *follower) add(b *render.Build) {
	f.builds = append(f.builds, b)
	if !isWorthIndexing(b.Text) && (b.Declared == nil || !flux.IsKustomization(*b.Declared)) {
		return
	}
	objects := b.Objects()
	if b.Declared == nil && slices.ContainsFunc(objects, flux.IsKustomization) {
		b.Cluster = cmp.Or(b.Cluster, filepath.ToSlash(b.Root))
	}
	for _, o := range objects {
		f.index.add(b, o)
		// Flux and Argo CD commonly manage themselves.
		if IsRelease(o) && (b.Declared == nil || !render.Same(b.Declared.Object, o.Object)) && !f.isRepeat(b, o) {
			f.waiting = append(f.waiting, task{o, b.Root, b.Cluster})
		}
	}
}

// nextWave returns the builds of the waiting releases whose references are all known. If there are none, it stops
// being patient, and takes the releases with what can be found for them in the files.
func (f *follower) nextWave() (wave []*render.Build) {
	for _, turn := range []struct{ isLast, isPatient bool }{
		{false, true}, {true, true}, {false, false}, {true, false},
	} {
		f.waiting = slices.DeleteFunc(f.waiting, func(t task) bool {
			if toolOf(t.Resource).comesLast != turn.isLast {
				return false
			}
			targets, isWaiting := f.targetsOf(t, f.index.lookup(t, !turn.isPatient))
			if isWaiting && turn.isPatient {
				return false
			}
			for _, target := range targets {
				wave = append(wave, t.build(target))
			}
			return true
		})
		if len(wave) > 0 {
			break
		}
	}
	return wave
}

func (f *follower) targetsOf(t task, lookup render.Lookup) (targets []render.Target, isWaiting bool) {
	if file, _ := t.Place("", false); f.IsExcluded != nil && f.IsExcluded(file) {
		excluded := render.Failed{Name: "the " + t.Kind + " " + t.Name(), Err: ErrExcluded}
		return []render.Target{{Renderer: excluded}}, false
	}
	return toolOf(t.Resource).targets(t.Resource, f.session, lookup)
}

func (t task) build(target render.Target) *render.Build {
	b := &render.Build{
		Renderer: target.Renderer, Declared: &t.Resource, Root: t.root, Cluster: cmp.Or(target.Cluster, t.cluster),
	}
	b.IsElsewhere = target.Cluster != "" || t.Build != nil && t.Build.IsElsewhere
	chain := b.Chain()
	if len(chain) > maxDepth {
		b.Renderer = render.Failed{Name: b.String(), Err: errTooDeep}
		return b
	}
	for i, link := range chain[1:] {
		isAgain := link.Declared != nil && link.Cluster == b.Cluster &&
			render.Same(link.Declared.Object, t.Object)
		if !isAgain {
			continue
		}
		var names []string
		for _, member := range slices.Backward(chain[:i+2]) {
			names = append(names, member.String())
		}
		b.Renderer = render.Failed{
			Name: b.String(), Err: fmt.Errorf("it is in a cycle: %s", strings.Join(names, " deploys ")),
		}
		break
	}
	return b
}
