//go:build !amd64 || purego

package kernel

func vectorKernels[O Op, T Lane]() []*Kernels[T] { return nil }

func convertVectors[T, In Number]([]T, []In) int { return 0 }

func divideVectors([]float64, float64) int { return 0 }
