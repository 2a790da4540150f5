// Package faults holds only tests. They run the whole program, on Linux, while it is killed, its disk fills, its state
// is damaged, its clock jumps or its version changes, and show that nothing is lost or counted twice.
//
// They are quick unless SNAGWATCH_LONG=1. Each logs its seed, which SNAGWATCH_SEED sets.
package faults
