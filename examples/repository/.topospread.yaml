version: 1
exclude: [vendor/]
failOn: warning
requireKeys: [topology.kubernetes.io/zone]
disable: [rollout-skew]
baseline: baseline.yaml
clusters:
- name: prod
  paths: [prod]
  kubeVersion: "1.34"
  zones: [3, 3, 3]
