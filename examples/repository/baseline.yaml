# Findings that topospread no longer reports. --write-baseline writes this file.
version: 1
findings:
  - file: prod/cart.yaml
    object: Deployment/cart
    rule: required-key
    path: spec.template.spec.topologySpreadConstraints
    count: 1
