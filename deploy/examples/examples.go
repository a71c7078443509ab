// Package examples builds the manifests in this folder into the program.
package examples

import "embed"

// Manifests holds what `sluice demo` serves.
//
//go:embed *.yaml
var Manifests embed.FS
