package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/topospread/topospread/internal/testkit/fixture"
	"github.com/topospread/topospread/spread/sim"
	"github.com/topospread/topospread/spread/verify"
)

// inFaults turns the first word of a call, and each that ends in .yaml, into a path among the inputs.
func inFaults(call string) []string {
	args := strings.Fields(call)
	folder := filepath.Join("testdata/faults", args[0])
	for i, arg := range args[1:] {
		if arg == "." || strings.HasSuffix(arg, ".yaml") || strings.HasSuffix(arg, ".tf") {
			args[i+1] = filepath.Join(folder, arg)
		}
	}
	return args[1:]
}

func TestVerdictsOnPoolsAndRunningClusters(t *testing.T) {
	t.Parallel()
	const fails, unknown, likely, guaranteed = verify.Fails, verify.Unknown, verify.Likely, verify.Guaranteed
	for _, tc := range []struct {
		call    string
		check   verify.Check
		verdict verify.Verdict
		reason  string
	}{
		{"pools/karpenter-guarantee-is-false .", verify.SurvivesNode, fails, "every ready pod"},
		{"pools/karpenter-guarantee-is-false .", verify.SurvivesZone, fails, "every ready pod"},
		{"pools/node-pool-zones-ignored .", verify.SurvivesZone, fails, "every ready pod"},
		{"pools/pool-zones-not-read .", verify.Schedules, fails, "2 of 4 pods run"},
		{"pools/unselected-pool-blocks-scheduling .", verify.Schedules, fails, "also counts zone-c of the NodePool other"},
		{"pools/pool-grows-from-one-node . --autoscaled", verify.SurvivesNode, fails, "every ready pod"},
		{"pools/pool-grows-from-one-node workload.yaml --autoscaled", verify.SurvivesZone, fails, "every ready pod"},
		{"pools/blue-green-deadlock .", verify.Drains, fails, "waits for a Pending pod"},
		{"pools/blue-green-deadlock . --autoscaled", verify.Drains, guaranteed, ""},

		{"cluster/alpha-fields group.yaml", verify.Schedules, unknown, "GenericWorkload"},
		{"cluster/alpha-fields toleration.yaml", verify.Schedules, unknown, "without a gate"},
		{"cluster/alpha-fields recreate.yaml", verify.SurvivesRollout, unknown, "takes all pods at once"},
		{"cluster/balanced-score-1-36 .", verify.SurvivesZone, fails, ""},
		{"cluster/budget-finished-job dump.yaml", verify.Drains, fails, "finished pods of Job migrate"},
		{"cluster/default-class .", verify.Schedules, guaranteed, ""},
		{"cluster/deprecated-zone-label .", verify.SurvivesZone, likely, ""},
		{"cluster/dra-extended-resource .", verify.Schedules, unknown, "devices for example.com/gpu"},
		{"cluster/dra-extended-resource . --kube-version 1.35", verify.Schedules, fails, "Insufficient example.com/gpu"},
		{"cluster/injected-requests .", verify.RollsOut, fails, "Insufficient cpu"},
		{"cluster/injecting-policy-ignored workload.yaml", verify.SurvivesZone, unknown, "ClusterPolicy spread"},
		{"cluster/limit-range-silent . --zones 1,1,1 --node-size cpu=4", verify.Schedules, fails, "Insufficient cpu"},
		{"cluster/live-quota .", verify.RollsOut, unknown, "ResourceQuota pods"},
		{"cluster/nfs-volume many.yaml", verify.Schedules, guaranteed, ""},
		{"cluster/nfs-volume once.yaml --zones 3,3,3", verify.Schedules, guaranteed, ""},
		{"cluster/provisioner-names nfs.yaml", verify.Recovers, guaranteed, ""},
		{"cluster/provisioner-names nfs-rwo.yaml", verify.Schedules, guaranteed, ""},
		{"cluster/provisioner-names zrs.yaml", verify.Recovers, guaranteed, ""},
		{"cluster/quota-elsewhere .", verify.RollsOut, guaranteed, ""},
		{"cluster/released-volume .", verify.Schedules, guaranteed, ""},
		{"cluster/resized-pods dump.yaml", verify.SurvivesZone, fails, "every ready pod"},
		{"cluster/role-budget-unseen .", verify.Drains, fails, "the budget db-primary wants 1 ready and has 1"},
		{"cluster/rollout-workload-ref .", verify.Schedules, likely, ""},
		{"cluster/statefulset-max-unavailable .", verify.SurvivesRollout, fails, "no pod ready"},
		{"cluster/statefulset-max-unavailable . --kube-version 1.35.0", verify.SurvivesRollout, fails, "no pod ready"},
		{"cluster/statefulset-max-unavailable . --kube-version 1.35", verify.SurvivesRollout, guaranteed, ""},
		{"cluster/statefulset-max-unavailable . --kube-version 1.34", verify.SurvivesRollout, guaranteed, ""},
		{"cluster/suspended-cronjob .", verify.Schedules, guaranteed, ""},
		{"cluster/unmanaged-pod .", verify.SurvivesUpgrade, fails, "no pod ready"},
		{"cluster/unready-pods-count .", verify.SurvivesNode, fails, "every ready pod"},
		{"cluster/unready-pods-count .", verify.Drains, fails, "2 are not ready"},
	} {
		t.Run(tc.call, func(t *testing.T) {
			w := verdictsOf(t, inFaults(tc.call)).Workloads[0]
			if o, _ := w.Outcome(tc.check); o.Verdict != tc.verdict || !strings.Contains(o.Reason, tc.reason) {
				t.Errorf("%s is %s: %s", tc.check, o.Verdict, o.Reason)
			}
			expectReplays(t, w)
		})
	}
}

// Before 1.36 the scores keep these pods apart, unless two nodes are drained at once.
func TestTheBalancedScoreOf136GathersPodsInOrdinaryOperation(t *testing.T) {
	for version, want := range map[string]verify.Grade{"1.35": "fails-rarely", "1.36": "fails-ordinarily"} {
		w := verdictsOf(t, inFaults("cluster/balanced-score-1-36 . --kube-version "+version)).Workloads[0]
		if o, _ := w.Outcome(verify.SurvivesZone); o.Grade != want {
			t.Errorf("on %s, survives-zone is %s after %v, want %s", version, o.Grade, o.Steps, want)
		}
		expectReplays(t, w)
	}
}

func TestWhatOtherCommandsSayOfRunningClusters(t *testing.T) {
	const small = " --zones 1,1,1 --node-size cpu=4"
	for _, tc := range []struct{ command, call, want, wantNot string }{
		{"lint", "cluster/alpha-fields .", "0 errors, 3 warnings", ""},
		{"lint", "cluster/nfs-volume once.yaml", "", "shared-volume"},
		{"verify", "cluster/pipe-advice .", "verify --live", "kubectl get"},
		{"verify", "cluster/rollout-workload-ref .", "Rollout/web", "passed over"},
		{"suggest", "cluster/pod-zone-labels .", "app: web", "zone: zone-a"},
		{"simulate", "cluster/priority-class-fields never.yaml" + small, "3 Pending", "preemption"},
		{"simulate", "cluster/priority-class-fields global-default.yaml" + small, "3 Pending", "preemption"},
		{"simulate", "cluster/terraform-job-completions main.tf --zones 1,1", "Job/batch: 1 running", ""},
	} {
		r := run("", append([]string{tc.command}, inFaults(tc.call)...)...)
		if all := r.stdout + r.stderr; !strings.Contains(all, tc.want) || tc.wantNot != "" && strings.Contains(all, tc.wantNot) {
			t.Errorf("%s %s:\n%s", tc.command, tc.call, all)
		}
	}
}

func TestAddedNodesJoinThePoolAndRetireWithIt(t *testing.T) {
	args := inFaults("pools/pool-grows-from-one-node workload.yaml --zones 1,1 --autoscaled --step add-node=zone-c --step delete-pods --step retire")
	steps := fixture.Decode[sim.Result](t, []byte(run("", append([]string{"simulate", "-o", "json"}, args...)...).stdout)).Steps
	if before, after := steps[2].Workloads[0].Nodes, steps[3].Workloads[0].Nodes; before["new1"] != 1 || after["new1"] != 0 || len(after) == 0 {
		t.Errorf("the pods were on %v, and then on %v", before, after)
	}
}
