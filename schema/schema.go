// Package schema embeds the CUE package that defines the trait's parameters,
// the Kubernetes rules on them, and the patch they render. It links no CUE.
//
// The same folder loads with stock cue:
//
//	cue vet -c -d '#Parameter' ./schema params.yaml
package schema

import (
	"embed"
	"io/fs"
)

//go:embed *.cue
var files embed.FS

// FS holds the .cue files of the package at its root. They import nothing.
var FS fs.FS = files
