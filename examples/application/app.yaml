# A hard and a soft constraint share the zone key, so KubeVela must replace the Deployment and not patch it.
apiVersion: core.oam.dev/v1beta1
kind: Application
metadata: {name: shop}
spec:
  components:
  - name: web
    type: webservice
    properties: {image: example.com/web:1}
    traits:
    - {type: scaler, properties: {replicas: 3}}
    - type: topologyspreadconstraints
      properties:
        constraints:
        - maxSkew: 2
          topologyKey: topology.kubernetes.io/zone
          labelSelector: {matchLabels: {app.oam.dev/component: web}}
          matchLabelKeys: [pod-template-hash]
          minDomains: 2
          nodeTaintsPolicy: Honor
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {app.oam.dev/component: web}}
          matchLabelKeys: [pod-template-hash]
  # The budget is a component, so it goes to the same cluster and namespace as the pods.
  - name: web-budget
    type: k8s-objects
    properties:
      objects:
      - apiVersion: policy/v1
        kind: PodDisruptionBudget
        spec:
          maxUnavailable: 1
          selector: {matchLabels: {app.oam.dev/component: web}}
  policies:
  - {name: where, type: topology, properties: {clusters: [eu-1], namespace: prod}}
  - name: replace
    type: resource-update
    properties:
      rules:
      - {selector: {resourceTypes: [Deployment]}, strategy: {op: replace}}
