package cli

import (
	"github.com/spf13/cobra"

	"github.com/topospread/topospread/internal/source/config"
)

func nodesFlag(cmd *cobra.Command, facts *config.Facts, usage string) {
	cmd.Flags().StringVar(&facts.Nodes, "nodes", "", usage+" in `FILE`, the output of kubectl get -o yaml or json")
}

func zonesFlag(cmd *cobra.Command, facts *config.Facts) {
	cmd.Flags().IntSliceVar(&facts.Zones, "zones", nil,
		"make up nodes: the `COUNTS` for zone-a, zone-b and so on, named a1, a2, b1")
	cmd.Flags().IntVar(&facts.ControlPlane, "control-plane", 0, "add `N` tainted control-plane nodes to those zones")
	cmd.Flags().StringArrayVar(&facts.NodeLabels, "node-label", nil,
		"give made-up nodes the label `KEY=VALUE`, where {zone} and {node} stand for their own; repeatable")
	cmd.Flags().StringArrayVar(&facts.NodeSizes, "node-size", nil,
		"give those nodes `RESOURCE=AMOUNT`, such as cpu=4; repeatable")
}

func autoscaledFlag(cmd *cobra.Command, facts *config.Facts) {
	cmd.Flags().BoolVar(&facts.Autoscaled, "autoscaled", false,
		"an autoscaler adds and deletes the workers; Karpenter's NodePools in the input need no flag")
}

func defaultsFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "defaults", "", "the cluster's KubeSchedulerConfiguration, in `FILE` or nested in it")
}

func kubeVersionFlag(cmd *cobra.Command, version *string) {
	cmd.Flags().StringVar(version, "kube-version", "", "the cluster's `VERSION`, such as 1.33 (default: the newest)")
}

// clusterFlags declares the flags that describe the cluster of a command that runs the model.
func (a *app) clusterFlags(cmd *cobra.Command, o *inputOptions) {
	nodesFlag(cmd, &o.Facts, "the nodes, and any running pods,")
	zonesFlag(cmd, &o.Facts)
	autoscaledFlag(cmd, &o.Facts)
	defaultsFlag(cmd, &o.Facts.Defaults)
	kubeVersionFlag(cmd, &o.Facts.KubeVersion)
	cmd.Flags().BoolVar(&o.IsLive, "live", false,
		"read the cluster with your kubectl; without a PATH, take its workloads too")
	a.liveFlags(cmd, &o.Kubectl)
}
