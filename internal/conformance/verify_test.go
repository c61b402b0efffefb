package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"

	"github.com/topospread/topospread/internal/conformance/controlplane"
	"github.com/topospread/topospread/internal/conformance/program"
	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/internal/testkit/manual"
	"github.com/topospread/topospread/spread"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

func TestVerifyReadsALiveCluster(t *testing.T) {
	manual.BuildCommand(t, root)
	cp := controlplane.Start(t)
	cp.StartControllers(t)
	for _, node := range sim.Zones(2, 1) {
		fixture.Must(controlplane.Create(t, cp, nodes, node))(t)
	}
	pinned := newDeployment("pinned")
	pinned.Spec.Replicas = new(int32(2))
	pinned.Spec.Template.Spec.NodeSelector = map[string]string{spread.Zone: "zone-a"}
	fixture.Must(controlplane.Create(t, cp, deployments, pinned))(t)
	cp.StartScheduler(t)
	for _, pod := range cp.AwaitBound(t, 2) {
		cp.ActAsKubelet(t, pod, false)
	}

	t.Setenv("KUBECACHEDIR", t.TempDir())
	out := program.Run(t, "", "topospread", "verify", "--live", "--kubeconfig", cp.Kubeconfig, "--fail-on", "never", "-o", "json")
	result := fixture.Decode[verify.Result](t, out)
	o, _ := result.Workloads[0].Outcome(verify.SurvivesZone)
	if o.Verdict != verify.Fails || o.Story[0] != "Its pods run where they do now." || !slices.Equal(result.ZoneLosses[0].DownWorkloads, []string{"Deployment/default/pinned"}) {
		t.Fatalf("got %s", out)
	}
	if replayed, _ := exec.CommandContext(t.Context(), "topospread", o.Replay...).Output(); !bytes.Contains(replayed, []byte("had no ready pod")) {
		t.Errorf("%q gives:\n%s", o.Replay, replayed)
	}
}

// unlikeDeployments returns workloads of 1 to 100 replicas, of which no two share an answer. A third are autoscaled.
func unlikeDeployments(b *testing.B, n int) (all []byte) {
	for i := range n {
		d := newDeployment(fmt.Sprint("web", i))
		replicas := int32(1 + i*7%100)
		d.Spec.Replicas = &replicas
		d.Spec.Template.Spec.Containers[0].Resources.Requests = corev1.ResourceList{"cpu": apiresource.MustParse(fmt.Sprint(50+i, "m"))}
		zone := spread.Across(spread.Zone).WithMatchLabelKeys(spread.PodTemplateHash)
		soft := spread.Across(spread.Hostname).WithWhenUnsatisfiable(spread.ScheduleAnyway)
		lists := [][]spread.Constraint{nil, {zone}, {zone, soft}, {soft}, {zone.WithWhenUnsatisfiable(spread.ScheduleAnyway)}}
		fixture.Must(0, spread.New(lists[(i+i/100)%len(lists)]...).Apply(d))(b)
		all = append(all, fixture.Must(json.Marshal(d))(b)...)
		if i%3 == 0 {
			all = fmt.Appendf(all, `{"apiVersion":"autoscaling/v2","kind":"HorizontalPodAutoscaler","metadata":{"name":%q},
				"spec":{"scaleTargetRef":{"kind":"Deployment","name":%[1]q},"minReplicas":%d,"maxReplicas":%d}}`, d.Name, replicas/4+1, replicas)
		}
	}
	return all
}

// underOneBudget returns sound workloads that differ in what they request, and one budget for them all.
func underOneBudget(b *testing.B, n int) []byte {
	all := []byte(`{"apiVersion":"policy/v1","kind":"PodDisruptionBudget","metadata":{"name":"all"},"spec":{"maxUnavailable":1,"selector":{}}}`)
	for i := range n {
		d := newDeployment(fmt.Sprint("web", i))
		d.Spec.Replicas = new(int32(3))
		d.Spec.Template.Spec.Containers[0].Resources.Requests = corev1.ResourceList{"cpu": apiresource.MustParse(fmt.Sprint(50+i, "m"))}
		zone := spread.Across(spread.Zone).WithMatchLabelKeys(spread.PodTemplateHash).WithNodeTaintsPolicy(spread.Honor)
		fixture.Must(0, spread.New(zone).Apply(d))(b)
		all = append(all, fixture.Must(json.Marshal(d))(b)...)
	}
	return all
}

func BenchmarkVerify(b *testing.B) {
	manual.BuildCommand(b, root)
	dir, deadlock := b.TempDir(), filepath.Join(fixture.Pitfalls(b), "autoscaler-reaches-deadlock")
	for name, input := range map[string]func(*testing.B) []string{
		"deadlock": func(*testing.B) []string {
			return []string{filepath.Join(deadlock, "workload.yaml"), "--nodes", filepath.Join(deadlock, "nodes.yaml")}
		},
		"charts": func(b *testing.B) []string {
			return []string{fixture.External(b, "charts"), fixture.External(b, "charts-ha")}
		},
		"unlike workloads": func(b *testing.B) []string {
			return []string{program.WriteFile(b, dir, "all.json", unlikeDeployments(b, 1000))}
		},
		"100 under one budget": func(b *testing.B) []string {
			return []string{program.WriteFile(b, dir, "100.json", underOneBudget(b, 100))}
		},
		"1000 under one budget": func(b *testing.B) []string {
			return []string{program.WriteFile(b, dir, "1000.json", underOneBudget(b, 1000))}
		},
		"dump": func(b *testing.B) []string {
			writeDump(b, filepath.Join(dir, "dump.json"), 1000, 30_000)
			return []string{filepath.Join(dir, "dump.json")}
		},
	} {
		b.Run(name, func(b *testing.B) { timeVerify(b, input(b)...) })
		b.Run(name+" with NodePools", func(b *testing.B) {
			args := input(b)
			if name == "dump" { // all its nodes are then Karpenter's
				dump := bytes.ReplaceAll(fixture.Must(os.ReadFile(args[0]))(b), []byte(`"`+spread.Zone+`":`),
					[]byte(`"karpenter.sh/nodepool":"general","`+spread.Zone+`":`))
				program.WriteFile(b, dir, "dump.json", dump)
			}
			const pool = `{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: general}}`
			timeVerify(b, append(args, program.WriteFile(b, dir, "pool.yaml", []byte(pool)))...)
		})
	}
}

// BenchmarkTextWithCures gives the processor time of the text, which searches for cures, as a ratio to that of JSON.
func BenchmarkTextWithCures(b *testing.B) {
	manual.BuildCommand(b, root)
	file := program.WriteFile(b, b.TempDir(), "all.json", unlikeDeployments(b, 1000))
	seconds := map[string]float64{}
	for b.Loop() {
		for _, format := range []string{"json", "text"} {
			cmd := exec.CommandContext(b.Context(), "topospread", "verify", "--fail-on", "never", "-o", format, file)
			fixture.Must(0, cmd.Run())(b)
			seconds[format] += cmd.ProcessState.UserTime().Seconds()
		}
	}
	b.ReportMetric(seconds["text"]/seconds["json"], "text/json")
}

func timeVerify(b *testing.B, input ...string) {
	peak := filepath.Join(b.TempDir(), "peak")
	args := append([]string{"-f", "%M", "-o", peak, "topospread", "verify", "--fail-on", "never", "-o", "json"}, input...)
	var out []byte
	for b.Loop() {
		out = program.Run(b, "", "time", args...)
	}
	var checks, sampled, unknown float64
	for _, w := range fixture.Decode[verify.Result](b, out).Workloads {
		for _, o := range w.Checks {
			checks++
			if o.Verdict == verify.Likely && !o.Exhaustive {
				sampled++
			}
			if o.Verdict == verify.Unknown {
				unknown++
			}
		}
	}
	b.ReportMetric(100*(checks-sampled-unknown)/checks, "%-unsampled")
	b.ReportMetric(100*unknown/checks, "%-unknown")
	b.ReportMetric(fixture.Decode[float64](b, fixture.Must(os.ReadFile(peak))(b))/1024, "MiB")
}
