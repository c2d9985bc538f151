// Package footprint has, in the packages below it, one typical use of each interface.
// Go compiles generic code in the package that uses it, so each is what a user's build
// pays at every edit. .ci/footprint counts their functions.
package footprint
