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
        - type: scaler
          properties:
            replicas: 3
        - type: zonal
