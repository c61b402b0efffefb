apiVersion: v1
type: postrenderer/v1
name: topospread
version: 0.1.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - command: topospread
      args: [apply]
