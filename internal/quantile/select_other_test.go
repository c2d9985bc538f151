//go:build !amd64 || purego

package quantile

func pageAdders() []func(to, from *[PageSize]uint64) { return nil }
