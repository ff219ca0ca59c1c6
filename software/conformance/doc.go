// Package conformance runs the test suites of Bash, coreutils, grep and sed in a
// VM. They take minutes, so they have a build tag: use "make conformance".
package conformance
