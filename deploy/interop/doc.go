// Package interop tests the built sluice program against other projects'
// clients and servers: h2spec, curl, h2load, grpc-go and Chromium. It is a module
// of its own, to keep them out of the product's go.mod, and holds only tests.
package interop
