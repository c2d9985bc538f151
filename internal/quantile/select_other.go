//go:build !amd64 || purego

package quantile

const hasAVX512 = false

func addPage(to, from *[PageSize]uint64) { addPagePortable(to, from) }

func (*Table) placeVectors([]int32, []float64) int { return 0 }
