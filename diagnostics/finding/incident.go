package finding

// Incident is several findings that are probably one event.
type Incident struct {
	// Findings holds their ids. The likely first cause comes first, and the others in the order in which they began.
	Findings []string `json:"findings"`
	// Timeline holds the telling lines of all of them, oldest first.
	Timeline []Moment `json:"timeline"`
}

// Moment is one line of an incident's timeline.
type Moment struct {
	Finding string `json:"finding"`
	Evidence
}
