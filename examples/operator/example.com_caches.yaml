---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.19.0
  name: caches.example.com
spec:
  group: example.com
  names:
    kind: Cache
    listKind: CacheList
    plural: caches
    singular: cache
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: A Cache is a replicated cache server.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: CacheSpec is what a user asks for.
            properties:
              replicas:
                description: Replicas is the number of servers.
                format: int32
                minimum: 0
                type: integer
              spread:
                description: Spread says how the servers are spread. If it is omitted,
                  they prefer different zones and nodes.
                properties:
                  constraints:
                    description: Constraints must all be satisfied when a pod is placed.
                      An empty list removes the workload's constraints.
                    items:
                      description: ConstraintSpec spreads pods over the values of
                        one node label.
                      properties:
                        labelSelector:
                          description: |-
                            LabelSelector selects the pods to count. If it is omitted, they are the workload's own.
                            An empty selector counts none.
                          properties:
                            matchExpressions:
                              description: MatchExpressions are further requirements
                                on a pod's labels.
                              items:
                                description: RequirementSpec is a requirement on one
                                  label of a pod.
                                properties:
                                  key:
                                    description: Key is the label to look at.
                                    maxLength: 317
                                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                                    type: string
                                    x-kubernetes-validations:
                                    - message: the prefix is longer than 253 characters
                                      rule: self.indexOf('/') <= 253
                                  operator:
                                    default: In
                                    description: Operator says how the label must
                                      relate to the values. The default is In.
                                    enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                    type: string
                                  values:
                                    description: Values are for In and NotIn. The
                                      other operators take none.
                                    items:
                                      description: A LabelValue is the value of a
                                        label.
                                      maxLength: 63
                                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                type: object
                                x-kubernetes-validations:
                                - fieldPath: .values
                                  message: In and NotIn need values, and Exists and
                                    DoesNotExist take none
                                  rule: (self.operator in ['In', 'NotIn']) == (has(self.values)
                                    && size(self.values) > 0)
                              maxItems: 20
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                description: A LabelValue is the value of a label.
                                maxLength: 63
                                pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                                type: string
                              description: MatchLabels are labels that a pod must
                                have.
                              maxProperties: 64
                              type: object
                              x-kubernetes-validations:
                              - message: a key is not a label key
                                rule: self.all(key, key.indexOf('/') <= 253 && key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                          type: object
                          x-kubernetes-map-type: atomic
                        matchLabelKeys:
                          description: |-
                            MatchLabelKeys are label keys on which a counted pod must agree with the pod being scheduled,
                            such as pod-template-hash.
                          items:
                            description: A LabelKey is the key of a label, such as
                              app.kubernetes.io/name.
                            maxLength: 317
                            pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                            type: string
                            x-kubernetes-validations:
                            - message: the prefix is longer than 253 characters
                              rule: self.indexOf('/') <= 253
                          maxItems: 20
                          type: array
                          x-kubernetes-list-type: set
                        maxSkew:
                          description: MaxSkew is how many more matching pods a domain
                            may hold than the emptiest one.
                          format: int32
                          minimum: 1
                          type: integer
                        minDomains:
                          description: |-
                            MinDomains makes the scheduler act as if an empty domain existed while there are fewer than this.
                            It needs DoNotSchedule.
                          format: int32
                          minimum: 1
                          type: integer
                        nodeAffinityPolicy:
                          description: |-
                            NodeAffinityPolicy says whether nodes outside the pod's node selector and affinity are left out (Honor)
                            or counted (Ignore). If it is omitted, Kubernetes acts as with Honor.
                          enum:
                          - Honor
                          - Ignore
                          type: string
                        nodeTaintsPolicy:
                          description: |-
                            NodeTaintsPolicy says whether nodes with taints that the pod does not tolerate are left out (Honor)
                            or counted (Ignore). If it is omitted, Kubernetes acts as with Ignore.
                          enum:
                          - Honor
                          - Ignore
                          type: string
                        topologyKey:
                          description: TopologyKey is the node label whose values
                            are the domains, such as topology.kubernetes.io/zone.
                          minLength: 1
                          type: string
                        whenUnsatisfiable:
                          default: DoNotSchedule
                          description: |-
                            WhenUnsatisfiable says whether a pod that would exceed maxSkew stays Pending (DoNotSchedule, the default)
                            or is placed where it adds the least skew (ScheduleAnyway).
                          enum:
                          - DoNotSchedule
                          - ScheduleAnyway
                          type: string
                      required:
                      - maxSkew
                      - topologyKey
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .minDomains
                        message: is allowed only with whenUnsatisfiable DoNotSchedule
                        rule: '!has(self.minDomains) || self.whenUnsatisfiable ==
                          ''DoNotSchedule'''
                      - fieldPath: .matchLabelKeys
                        message: a key is also in labelSelector.matchLabels
                        rule: '!has(self.matchLabelKeys) || !has(self.labelSelector)
                          || !has(self.labelSelector.matchLabels) || !self.matchLabelKeys.exists(key,
                          key in self.labelSelector.matchLabels)'
                      - fieldPath: .matchLabelKeys
                        message: a key is also in labelSelector.matchExpressions
                        rule: '!has(self.matchLabelKeys) || !has(self.labelSelector)
                          || !has(self.labelSelector.matchExpressions) || !self.labelSelector.matchExpressions.exists(e,
                          e.key in self.matchLabelKeys)'
                      - fieldPath: .labelSelector
                        message: with only NotIn and DoesNotExist, it counts the pods
                          of every workload in the namespace
                        rule: '!has(self.labelSelector) || !has(self.labelSelector.matchExpressions)
                          || size(self.labelSelector.matchExpressions) == 0 || self.labelSelector.matchExpressions.exists(e,
                          e.operator in [''In'', ''Exists'']) || (has(self.labelSelector.matchLabels)
                          && size(self.labelSelector.matchLabels) > 0) || (has(self.matchLabelKeys)
                          && size(self.matchLabelKeys) > 0)'
                    maxItems: 20
                    type: array
                    x-kubernetes-list-map-keys:
                    - topologyKey
                    - whenUnsatisfiable
                    x-kubernetes-list-type: map
                required:
                - constraints
                type: object
            required:
            - replicas
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
