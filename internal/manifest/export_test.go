package manifest

// SplitFrom is Split with a choice of the size from which a List is cut into items.
var SplitFrom = split
