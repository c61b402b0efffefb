package schema

// _kubernetes is what Kubernetes demands on top of the trait's types.
//
// The rules that compare fields stand in _rules, and each adds an error there
// if it is broken. They are part of the constraint so that they go with it,
// wherever the list or one entry is used.
//
// Each @error is the wording that a strict trait definition uses in place of
// CUE's own message.
_kubernetes: {
	constraints!: [..._kubernetesConstraint & {
		topologyKey:       _
		whenUnsatisfiable: _
		_rules: {
			if _hasRepeats if len(indexes[whenUnsatisfiable+topologyKey]) > 1 {
				"topologyKey": error("is repeated: only one constraint may have \(topologyKey) with \(whenUnsatisfiable+"")")
			}
		}
	}]

	// A pair of action and key may come only once. Which entries repeat one is worked out only if some do.
	_hasRepeats: len(constraints) > len({for c in constraints {(c.whenUnsatisfiable + c.topologyKey): true}})
	let indexes = {for i, c in constraints {(c.whenUnsatisfiable + c.topologyKey): "\(i)": true}}
}

// _kubernetesConstraint has the rules that one constraint can break alone.
_kubernetesConstraint: {
	maxSkew:           _count
	topologyKey:       _topologyKey
	whenUnsatisfiable: _
	labelSelector: {
		matchLabels?: {
			[_labelKey]:        _labelValue
			[!~_keyPattern]:    error("is not a label key")
			[=~_prefixTooLong]: error("is not a label key: its prefix is longer than 253 characters")
		}
		matchExpressions?: [...{
			key:      _labelKey
			operator: _
			values?: [..._labelValue]
			_rules: {
				let takesValues = operator == "In" || operator == "NotIn"
				if takesValues && values[0] == _|_ {
					"values": error("must have at least one value for the operators In and NotIn")
				}
				if !takesValues && values[0] != _|_ {
					"values": error("must be empty for the operators Exists and DoesNotExist")
				}
				if matchLabelKeys != _|_ for listed in matchLabelKeys if listed == key {
					"key": error("\(listed) is also in matchLabelKeys")
				}
			}
		}]
	}
	minDomains?: _count
	matchLabelKeys?: [..._labelKey]

	_rules: {
		if whenUnsatisfiable != "DoNotSchedule" if minDomains != _|_ {
			"minDomains": error("is allowed only with whenUnsatisfiable DoNotSchedule")
		}

		// Kubernetes lets these two into a Deployment, and then refuses its pods.
		if matchLabelKeys != _|_ for i, key in matchLabelKeys {
			if labelSelector.matchLabels[key] != _|_ {
				"matchLabelKeys": error("\(key) is also in the labelSelector")
			}
			if i > 0 for j, earlier in matchLabelKeys if j < i && earlier == key {
				"matchLabelKeys": error("\(key) is listed twice")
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
