module github.com/sash/sash/bench

go 1.26.0

require (
	github.com/RobinUS2/golang-moving-average v1.0.0
	github.com/destel/rill v0.9.0
	github.com/samber/ro v0.3.0
	github.com/sash/sash v0.0.0
)

require (
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	github.com/fxamacker/cbor/v2 v2.10.0 // indirect
	github.com/samber/lo v1.52.0 // indirect
	github.com/x448/float16 v0.8.4 // indirect
	golang.org/x/exp v0.0.0-20220303212507-bbda1eaf7a17 // indirect
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/text v0.44.0 // indirect
)

replace github.com/sash/sash => ../
