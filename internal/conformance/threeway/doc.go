// Package threeway holds our warning on two constraints with one key to apimachinery's three-way merge,
// which is what KubeVela updates a workload with. It is here since that merge links ten more modules.
package threeway
