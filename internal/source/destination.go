package source

import "slices"

// ByCluster separates the objects that KubeVela Applications send to other clusters, by the name of the cluster.
// local has all other objects, and the faults and notes.
func (p Placed) ByCluster() (local Placed, elsewhere map[string]Placed) {
	if !slices.ContainsFunc(p.clusters, func(name string) bool { return name != "" }) {
		return p, nil
	}
	all := map[string]Placed{"": {Faults: p.Faults, Notes: p.Notes, Unknown: p.Unknown}}
	for i, name := range p.clusters {
		one := all[name]
		one.Objects = append(one.Objects, p.Objects[i])
		one.Addresses = append(one.Addresses, p.Addresses[i])
		one.Refs = append(one.Refs, p.Refs[i])
		one.clusters = append(one.clusters, "")
		one.StandIns, one.onGivenNodes = p.StandIns, p.onGivenNodes
		all[name] = one
	}
	local = all[""]
	delete(all, "")
	return local, all
}

// otherCluster names the cluster that an Application sends the object to, and is "" if the object stays where its
// file is applied.
func (o Item) otherCluster() string {
	if o.Component == nil || o.Component.IsLocal() {
		return ""
	}
	return o.Component.Cluster
}
