package jetstream_test

import (
	"fmt"

	"github.com/sash/sash/batch/jetstream"
)

func ExampleDecode() {
	type sale struct {
		Shop  string
		Cents int
	}
	fmt.Println(jetstream.Decode[sale](nil, []byte(`{"shop":"north","cents":250}
{"shop":"south","cents":75}`)))
	// Output: [{north 250} {south 75}] <nil>
}
