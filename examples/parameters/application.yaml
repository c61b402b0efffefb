apiVersion: core.oam.dev/v1beta1
kind: Application
metadata:
  name: shop
spec:
  components:
    - name: web
      type: webservice
      properties:
        image: example.com/web:1
      traits:
        - type: topologyspreadconstraints
          properties:
            constraints:
              - maxSkew: 1
                topologyKey: topology.kubernetes.io/zone
                whenUnsatisfiable: ScheduleAnyway
                minDomains: 3
              - maxSkew: 1
                topologyKey: kubernetes.io/hostname
                whenUnsatisfiabel: ScheduleAnyway
                labelSelector:
                  matchLabels:
                    app.oam.dev/component: web
