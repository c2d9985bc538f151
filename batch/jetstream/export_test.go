package jetstream

import "time"

func (j *Job) SetPatience(d time.Duration) { j.patience = d }
