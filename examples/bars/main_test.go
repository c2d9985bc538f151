package main

func Example() {
	main()
	// Unordered output:
	// 14:30:00 OAK open 9.90 high 10.30 low 9.90 close 10.10 volume 500 vwap 10.040
	// 14:30:00 ELM open 41.50 high 41.50 low 41.10 close 41.10 volume 40 vwap 41.400
	// 14:30:55 ELM came too late
	// 14:31:00 OAK open 10.20 high 10.45 low 10.20 close 10.45 volume 500 vwap 10.300
	// 14:31:00 ELM open 41.25 high 41.25 low 41.25 close 41.25 volume 20 vwap 41.250
	// 14:32:00 OAK open 10.40 high 10.40 low 10.40 close 10.40 volume 100 vwap 10.400 (partial)
}
