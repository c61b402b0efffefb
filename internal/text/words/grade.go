package words

// Grade returns a grade, as JSON names it, in words that fit after the name of a check.
func Grade[G ~string](grade G) string {
	return map[G]string{
		"not-judged":        "is unknown",
		"proved":            "is guaranteed",
		"proved-given-room": "is guaranteed only while other workloads leave room",
		"holds-as-scored":   "is likely",
		"fails-rarely":      "fails after a rare history",
		"fails-ordinarily":  "fails in ordinary operation",
		"fails-every-time":  "fails every time",
	}[grade]
}
