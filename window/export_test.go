package window

import "github.com/sash/sash/internal/raw"

// AddWithWatermarks is AddBatch with Advance(watermarks[i]) before event i, which is how
// pipelines and topologies call their engines.
func (k *Keyed[K, In, Out]) AddWithWatermarks(keys []K, times, watermarks []Time, values []In) error {
	return k.engine.AddBatch(raw.SliceOf(keys), raw.SliceOf(values), raw.Int64s(times), raw.Int64s(watermarks))
}
