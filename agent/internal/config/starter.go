package config

import _ "embed" // for Starter

// Starter is the commented config that init writes. As it stands, it changes no default.
//
//go:embed starter.toml
var Starter string
