// Package faults holds only tests. They run the whole program, on Linux, while it is killed, its disk fills, its state
// is damaged, its clock jumps or its version changes, and show that nothing is lost or counted twice.
//
// They take more rounds with CI=true, and many more with SNAGWATCH_LONG=1.
// Each logs its seed, which SNAGWATCH_SEED sets.
package faults
