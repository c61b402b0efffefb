package manifest

import (
	"math/big"
	"strconv"
	"strings"
)

// resolveBare returns the kind that kubectl, which reads YAML 1.1, gives an
// unquoted scalar, and whether YAML 1.2 would take it for a string instead.
func resolveBare(text string) (kind Kind, ambiguous bool) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Null, false
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return Bool, false
	case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return Bool, true
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF", "-.inf", "-.Inf", "-.INF", ".nan", ".NaN", ".NAN":
		return Float, false
	}
	if !strings.ContainsRune("0123456789+-.", rune(text[0])) {
		return String, false
	}
	digits := strings.ReplaceAll(text, "_", "")
	if _, err := strconv.ParseInt(digits, 0, 64); err == nil {
		return Int, false
	}
	if _, err := strconv.ParseUint(digits, 0, 64); err == nil {
		return Int, false
	}
	if _, err := strconv.ParseFloat(digits, 64); err != nil || strings.Trim(digits, "0123456789+-.eE") != "" {
		return String, false
	}
	if strings.ContainsAny(digits, ".eE") {
		return Float, false
	}
	if _, ok := new(big.Int).SetString(digits, 0); ok {
		return Int, false
	}
	return Float, true // such as 08: too high a digit for an octal number
}

// IsTrue reports whether n is a boolean that is true.
func (n *Node) IsTrue() bool {
	return n.Is(Bool) && (strings.ContainsRune("tTyY", rune(n.Text[0])) || strings.EqualFold(n.Text, "on"))
}

// AsKubectlSends returns a whole number that is spelt like 1.0 as the [Int] that kubectl
// makes of it, and any other value as it is.
func (n *Node) AsKubectlSends() *Node {
	if !n.Is(Float) {
		return n
	}
	value, err := strconv.ParseFloat(strings.ReplaceAll(n.Text, "_", ""), 64)
	if err != nil || value != float64(int64(value)) {
		return n
	}
	return &Node{Kind: Int, Position: n.Position, Text: strconv.FormatInt(int64(value), 10)}
}
