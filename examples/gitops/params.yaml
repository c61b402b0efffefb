constraints:
  - maxSkew: 1
    topologyKey: topology.kubernetes.io/zone
    nodeTaintsPolicy: Honor
    matchLabelKeys: [pod-template-hash]
