module: "github.com/topospread/topospread/schema@v0"
language: version: "v0.14.1"
source: kind:      "self"
