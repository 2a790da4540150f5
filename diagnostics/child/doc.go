// Package child starts a program so that it can be ended together with all that it starts.
package child
