// Package overload runs Sluice under a memory cap, against clients that pass its limits
// or crowd in just under them, beside one that behaves.
package overload
