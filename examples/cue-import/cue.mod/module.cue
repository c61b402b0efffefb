module: "example.com/platform"
language: version: "v0.14.1"
