apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: medium
      labels:
        kubernetes.io/hostname: medium
        topology.kubernetes.io/zone: zone-a
    status:
      allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
  - apiVersion: v1
    kind: Node
    metadata:
      name: small
      labels:
        kubernetes.io/hostname: small
        topology.kubernetes.io/zone: zone-a
    status:
      allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
  - apiVersion: v1
    kind: Node
    metadata:
      name: large
      labels:
        kubernetes.io/hostname: large
        topology.kubernetes.io/zone: zone-a
    status:
      allocatable: {cpu: "64", memory: 256Gi, pods: "110"}
