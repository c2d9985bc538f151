//go:build !linux

package pane

func preferHugePages[T any]([]T) {}
