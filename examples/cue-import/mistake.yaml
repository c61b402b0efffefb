constraints:
  - maxSkew: 0
    topologyKey: topology.kubernetes.io/zone
