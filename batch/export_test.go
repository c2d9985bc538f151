package batch

// NewWithWall is New with a wall clock that a test can step.
var NewWithWall = newPipeline[string, string, []byte, string]
