apiVersion: example.com/v1
kind: Cache
metadata:
  name: sessions
spec:
  image: example.com/cache:7
  members: 3
