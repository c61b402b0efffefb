package schema

// _kubernetes is what Kubernetes demands on top of the trait's types.
//
// Each @error is the wording that a strict trait definition uses in place of
// CUE's own message.
_kubernetes: {
	constraints!: [...{
		maxSkew:     _count
		topologyKey: _topologyKey
		labelSelector: {
			matchLabels?: {
				[_labelKey]:        _labelValue
				[!~_keyPattern]:    error("is not a label key")
				[=~_prefixTooLong]: error("is not a label key: its prefix is longer than 253 characters")
			}
			matchExpressions?: [...{
				key: _labelKey
				values?: [..._labelValue]
			}]
		}
		minDomains?: _count
		matchLabelKeys?: [..._labelKey]
	}]

	// The rules that involve more than one field. Each adds an error if it is broken.
	_rules: {
		for i, c in constraints {
			// Two different indexes under one name are a conflict.
			"only one constraint may have \(c.topologyKey) with \(c.whenUnsatisfiable)": i

			if c.whenUnsatisfiable != "DoNotSchedule" if c.minDomains != _|_ {
				"constraints[\(i)].minDomains": error("is allowed only with whenUnsatisfiable DoNotSchedule")
			}

			if c.labelSelector.matchExpressions != _|_ for j, e in c.labelSelector.matchExpressions {
				let takesValues = e.operator == "In" || e.operator == "NotIn"
				let hasValues = e.values[0] != _|_
				let path = "constraints[\(i)].labelSelector.matchExpressions[\(j)].values"
				if takesValues && !hasValues {
					(path): error("must have at least one value for the operators In and NotIn")
				}
				if !takesValues && hasValues {
					(path): error("must be empty for the operators Exists and DoesNotExist")
				}
				if c.matchLabelKeys != _|_ for key in c.matchLabelKeys if key == e.key {
					"constraints[\(i)].matchLabelKeys": error("\(key) is also in the labelSelector")
				}
			}

			// Kubernetes lets these two into a Deployment, and then refuses its pods.
			if c.matchLabelKeys != _|_ for j, key in c.matchLabelKeys {
				if c.labelSelector.matchLabels[key] != _|_ {
					"constraints[\(i)].matchLabelKeys": error("\(key) is also in the labelSelector")
				}
				if j > 0 for k, earlier in c.matchLabelKeys if k < j && earlier == key {
					"constraints[\(i)].matchLabelKeys": error("\(key) is listed twice")
				}
			}
		}
	}
}

_count:       >=1 & <=2147483647               @error("must be from 1 to 2147483647")
_topologyKey: !=""                             @error("must name a node label")
_labelKey:    =~_keyPattern & !~_prefixTooLong @error("must be a label key: an optional DNS prefix and '/', then at most 63 letters, digits, '-', '_' or '.'")
_labelValue:  =~"^(\(_name))?$"                @error("must be a label value: at most 63 letters, digits, '-', '_' or '.', with a letter or digit at each end")

_name:          "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_dnsLabel:      "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_keyPattern:    "^(\(_dnsLabel)(\\.\(_dnsLabel))*/)?\(_name)$"
_prefixTooLong: "^[^/]{254,}/"
